import type { chart } from '../../../machines/chart.ts';
import type { Ending } from '../../../machines/thread.ts';
import type { Agent } from '../../agent.ts';
import { checkOptions, type Kinds } from '../../check-options.ts';
import { edgesOf } from '../../inspector/edges.ts';
import { checkLimit, withoutUndefined } from '../../limits.ts';
import { type AgentOptions, setUp } from '../../options.ts';
import type { PastCall } from '../../policy.ts';
import type { Rule } from '../../rules.ts';
import { Automaton } from './automaton.ts';
import { Budget, OverBudget } from './budget.ts';
import type { Bounds } from './choices.ts';
import { Groups } from './groups.ts';
import { mustKnowTools, type Sample, type SampleOptions, samplesOf } from './samples.ts';
import type { RunScript } from './script.ts';
import { callsThatRan, type Invariant, Search, type State } from './search.ts';
import { nameOf, stepsTo, tell } from './trace.ts';

export type { Bounds, Invariant };

export type CheckOptions<Context = unknown> = SampleOptions & {
  /** Each is searched on its own. */
  contexts?: readonly Context[];
  /** False means violated. These, the policy and the tools' hooks must give the same answer for the same input. */
  invariants?: readonly Invariant<Context>[];
  /** By default three calls in a run, two of them in one step, and one crash. */
  bounds?: Partial<Bounds>;
  /** 2 minutes by default. */
  timeoutMs?: number;
  /** A million by default, which is about 1 GB. */
  maxStates?: number;
  onProgress?: (progress: { states: number }) => void;
};

export type Violation<Context = unknown> = {
  /** The predicate's name, or its place in the list. */
  invariant: string;
  /** A shortest way to it, in words. */
  trace: string[];
  script: RunScript<Context>;
};

export type CheckReport<Context = unknown> = {
  /** The whole of the bounds was searched, and nothing was violated. */
  ok: boolean;
  /** What ended the search before it had covered the bounds. */
  stoppedBy?: 'time' | 'memory';
  bounds: Bounds;
  states: number;
  transitions: { covered: number; total: number };
  /** Samples that ran in no path and tools that have no sample. Nothing was shown about these. */
  neverRan: string[];
  violations: Violation<Context>[];
};

/** A whole run, with the calls that run in it and how it ends. */
export type Path<Context = unknown> = {
  title: string;
  script: RunScript<Context>;
  calls: PastCall[];
  status: Ending['status'];
};

type Checkable<Context> = Pick<Agent<Context, unknown>, 'options'> & { machine: unknown };

const BOUNDS: Bounds = { calls: 3, perStep: 2, crashes: 1 };
const BOUND_OPTIONS: Kinds<Bounds> = { calls: [], perStep: [], crashes: [] };
const OPTIONS: Kinds<CheckOptions> = {
  calls: [],
  results: ['an object'],
  contexts: ['a list'],
  invariants: ['a list'],
  bounds: ['an object'],
  timeoutMs: [],
  maxStates: [],
  onProgress: ['a function'],
};

/** Searches an agent. Without `reduces` it makes the full search that the reductions are tested against. */
export async function explore(agent: { options: object; machine: unknown }, options: CheckOptions, reduces = true) {
  checkOptions('check', options ?? {}, OPTIONS);
  const setup = setUp(agent.options as AgentOptions);
  await setup.toolbox.refresh();
  const samples = samplesOf(setup, options ?? {});
  const { contexts = [undefined], invariants = [], timeoutMs = 120_000, maxStates = 1_000_000 } = options;
  const bounds = { ...BOUNDS, ...withoutUndefined(options.bounds ?? {}) };
  checkOptions('bounds', bounds, BOUND_OPTIONS);
  for (const [name, value] of Object.entries({ ...bounds, maxStates })) {
    if (name !== 'crashes' || value !== 0) checkLimit(name, value, true);
  }
  checkLimit('timeoutMs', timeoutMs);
  if (contexts.length === 0) throw new TypeError('contexts needs at least one context, or can be left out.');
  for (const invariant of invariants) mustKnowTools(setup, `"${invariant.name}"`, (invariant as Rule).tools ?? []);

  const machine = agent.machine as typeof chart;
  const { noProgress, maxSteps } = setup.settings;
  const mayStop = bounds.calls > noProgress || bounds.calls >= maxSteps;
  const detail = reduces ? (mayStop ? 'equalities' : 'least') : 'all';
  // Compaction changes no call, and a policy sees the whole history.
  const windows = setup.settings.windows.map(() => null);
  const automaton = new Automaton(machine, { ...setup.settings, windows }, detail !== 'least');
  const budget = new Budget(timeoutMs, maxStates);
  const search = new Search(automaton, bounds, invariants, budget);

  let stopped: OverBudget | undefined;
  try {
    await search.run(
      contexts.map((context) => new Groups(setup, samples, context, detail, budget)),
      options.onProgress,
    );
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    stopped = error;
  }

  const violations = [...search.breaches].map(([invariant, { step, state, member }]): Violation => {
    const { trace, moves } = tell(stepsTo(step), member);
    const name =
      typeof invariant === 'string' ? invariant : invariant.name || `invariants[${invariants.indexOf(invariant)}]`;
    return { invariant: name, trace, script: scriptOf(state, moves) };
  });
  const idle = samples.filter((sample) => !sample.isInvented && !search.ran.has(sample)).map(nameOf);
  const report: CheckReport = {
    ok: !stopped && violations.length === 0,
    ...(stopped && { stoppedBy: stopped.limit }),
    bounds,
    states: search.states.length,
    transitions: { covered: automaton.covered.size, total: edgesOf(machine).length },
    neverRan: [...new Set(idle), ...setup.toolbox.all.keys().filter((name) => !Object.hasOwn(options.calls, name))],
    violations,
  };
  return { report, search, stopped };
}

const scriptOf = ({ groups: { context } }: State, moves: RunScript['moves']): RunScript =>
  context === undefined ? { moves } : { context, moves };

/** Explores what any model could do with these samples. It never calls the agent's model, tools or store. */
export async function check<Context>(
  agent: Checkable<Context>,
  options: CheckOptions<Context>,
): Promise<CheckReport<Context>> {
  return (await explore(agent, options as CheckOptions)).report as CheckReport<Context>;
}

/** Whole runs that between them take every kind of step that `check` finds. `play` takes one through the real agent. */
export async function paths<Context>(
  agent: Checkable<Context>,
  options: CheckOptions<Context>,
): Promise<Path<Context>[]> {
  const { search, stopped } = await explore(agent, options as CheckOptions);
  if (stopped) throw stopped;
  const found = new Map<string, Path>();
  for (const novel of search.novel.values()) {
    const steps = stepsTo(novel);
    let end = novel.to;
    for (; end.onward && !steps.includes(end.onward); end = end.onward.to) steps.push(end.onward);
    const member = end.group.members[found.size % end.group.members.length] as Sample[];
    const { trace, moves } = tell(steps, member);
    const { status = 'failed' } = end.node.snapshot.context.ending ?? {};
    const title = trace.join(', ');
    found.set(title, { title, script: scriptOf(end, moves), calls: callsThatRan(end.calls, member), status });
  }
  return [...found.values()] as Path<Context>[];
}
