import type { RunError } from '../../machines/thread.ts';
import type { Seen } from './trial.ts';

/** `error` and `skipped` are no verdict: the trial could not be judged, or the eval ended first. */
export type Outcome = 'passed' | 'failed' | 'error' | 'skipped';

/** One run of one case. */
export type Trial = Omit<Seen, 'result'> & {
  outcome: Outcome;
  failures: string[];
  error?: RunError;
  threadId?: string;
  text: string;
  ms: number;
};

/** A case has passed only if every trial has. `steps`, `tokens` and `cost` are means over the `judged` trials. */
export type CaseReport = Pick<Seen, 'steps' | 'tokens' | 'cost'> & {
  name: string;
  outcome: Outcome;
  passes: number;
  judged: number;
  trials: Trial[];
};

/** Plain JSON. It has no case's context. */
export type Report = {
  agentchartEval: 1;
  ok: boolean;
  repeat: number;
  counts: Record<Outcome, number>;
  /** `passK[k - 1]` is the chance that k trials of a case all pass, over the cases whose trials were all judged. */
  passK: number[];
  /** Why the eval ended early, if it did. */
  stopped?: 'cancelled' | 'outage';
  tokens: number;
  cost: number;
  ms: number;
  cases: CaseReport[];
};

const sum = <Item>(items: Item[], of: (item: Item) => number): number =>
  items.reduce((total, item) => total + of(item), 0);

export function caseReport(name: string, trials: Trial[]): CaseReport {
  const judged = trials.filter(({ outcome }) => outcome === 'passed' || outcome === 'failed');
  const worst = (['failed', 'error', 'skipped'] as const).find((bad) => trials.some(({ outcome }) => outcome === bad));
  const mean = (key: 'steps' | 'tokens' | 'cost'): number => sum(judged, (trial) => trial[key]) / (judged.length || 1);
  return {
    name,
    outcome: worst ?? 'passed',
    passes: judged.filter(({ outcome }) => outcome === 'passed').length,
    judged: judged.length,
    ...{ steps: mean('steps'), tokens: mean('tokens'), cost: mean('cost') },
    trials,
  };
}

/** The mean of C(passes, k) / C(repeat, k), for each k. */
function passK(cases: CaseReport[], repeat: number): number[] {
  const whole = cases.filter(({ judged }) => judged === repeat);
  let chances = whole.map(() => 1);
  return Array.from({ length: whole.length && repeat }, (_, drawn) => {
    chances = whole.map(({ passes }, at) => ((chances[at] ?? 0) * Math.max(passes - drawn, 0)) / (repeat - drawn));
    return sum(chances, Number) / whole.length;
  });
}

export function reportOf(cases: CaseReport[], facts: Pick<Report, 'repeat' | 'stopped' | 'ms'>): Report {
  const counts = { passed: 0, failed: 0, error: 0, skipped: 0 };
  for (const { outcome } of cases) counts[outcome]++;
  const total = (key: 'tokens' | 'cost'): number => sum(cases, ({ trials }) => sum(trials, (trial) => trial[key]));
  return {
    agentchartEval: 1,
    ok: counts.passed === cases.length,
    counts,
    passK: passK(cases, facts.repeat),
    ...{ tokens: total('tokens'), cost: total('cost'), ...facts },
    cases,
  };
}
