import { setImmediate } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { Agent } from '../agent.ts';
import { checkOptions, type Kinds } from '../check-options.ts';
import { RunFailure, toRunError } from '../errors.ts';
import { checkLimit } from '../limits.ts';
import { memory } from '../memory-store.ts';
import type { Model } from '../model.ts';
import type { Store } from '../store.ts';
import { type Case, type Cases, readCases } from './case.ts';
import { failuresOf } from './expectations.ts';
import { mustFit } from './fit.ts';
import { askJudge, type Judge } from './judge.ts';
import { copyThreads } from './keep.ts';
import { isOutage } from './outage.ts';
import { caseReport, type Report, reportOf, type Trial } from './report.ts';
import { live, recording, replaying, type Tape } from './tape.ts';
import { playTrial, type Seen, type TrialSetup } from './trial.ts';

export type EvalOptions = {
  /** Trials of each case. 1 by default. */
  repeat?: number;
  /** Trials at once. 4 by default. */
  concurrency?: number;
  /** The functions that cases name under `judge`. */
  judges?: Record<string, Judge>;
  /** A file to write the models' replies to. */
  record?: string;
  /** A recording to answer from, in place of every model. */
  replay?: string;
  /** Gets a copy of the threads of each trial that failed or had an error. */
  keep?: Store;
  /** Cancels the running trials and skips the rest. There is still a report. */
  signal?: AbortSignal;
  onTrial?(progress: { name: string; trial: Trial; done: number; total: number }): void;
};

const OPTIONS: Kinds<EvalOptions> = {
  repeat: [],
  concurrency: [],
  judges: ['an object'],
  record: ['text'],
  replay: ['text'],
  keep: ['an object'],
  signal: ['an object'],
  onTrial: ['a function'],
};
const MAX_TRIALS = 100_000;
/** Each trial would wait out its retries, so this many outages in a row end the eval. */
const MAX_OUTAGES = 8;

const unplayed = (): Trial => ({
  ...{ outcome: 'skipped', failures: [], text: '', calls: [], states: [], models: [] },
  ...{ steps: 0, tokens: 0, cost: 0, ms: 0 },
});

function checkEval(options: EvalOptions, trials: number): void {
  checkOptions('An eval', options, OPTIONS);
  checkLimit('repeat', options.repeat, true);
  checkLimit('concurrency', options.concurrency, true);
  if (options.record && options.replay) throw new TypeError('Give record or replay, not both.');
  if (trials > MAX_TRIALS) throw new RangeError(`An eval has at most ${MAX_TRIALS} trials, and this has ${trials}.`);
}

function tapeOf(agent: Agent, { record, replay }: EvalOptions): Tape {
  const first = [agent.options.model].flat()[0] as Model;
  if (replay !== undefined) return replaying(first, replay);
  return record === undefined ? live : recording(first, record);
}

/** Every failure of a trial. Throws if a check cannot be made. */
async function grade(given: Case, seen: Seen, judges: Record<string, Judge>, signal: AbortSignal): Promise<string[]> {
  const { name, input, data, expect } = given;
  if ((expect.maxTokens || expect.maxCost) && seen.steps > 0 && seen.tokens === 0) {
    throw new RunFailure('noUsage', 'The model reported no tokens, so maxTokens and maxCost cannot be checked.');
  }
  const failures = failuresOf(expect, seen);
  // A judge may cost money, and cannot save the trial.
  for (const named of failures.length === 0 ? (expect.judge ?? []) : []) {
    const [judge, label] = typeof named === 'string' ? [judges[named] as Judge, named] : [named, named.name];
    const failure = await askJudge(judge, label, { ...seen, name, input, data, text: seen.result.text, signal });
    if (failure) return [failure];
  }
  return failures;
}

async function runTrial(agent: Agent, given: Case, judges: Record<string, Judge>, setup: TrialSetup): Promise<Trial> {
  const [trial, began] = [unplayed(), performance.now()];
  try {
    const { seen, trouble } = await playTrial(agent, given, setup);
    const { result, ...figures } = seen;
    Object.assign(trial, figures, { threadId: result.threadId, text: result.text });
    if (trouble) throw new RunFailure(trouble.code, trouble.message);
    setup.signal.throwIfAborted();
    trial.failures = await grade(given, seen, judges, setup.signal);
    trial.outcome = trial.failures.length === 0 ? 'passed' : 'failed';
  } catch (error) {
    if (!setup.signal.aborted) Object.assign(trial, { outcome: 'error', error: toRunError(error) });
  }
  return { ...trial, ms: Math.round(performance.now() - began) };
}

/** Runs cases, each trial in a store of its own and with no real write. A faulty case is thrown before any runs. */
export async function evaluate<Context>(
  subject: Agent<Context, unknown>,
  given: Cases,
  options: EvalOptions = {},
): Promise<Report> {
  if (typeof given === 'string') throw new TypeError("evaluate takes cases. For a file's text, give parseCases(text).");
  const { repeat = 1, concurrency = 4, judges = {}, keep, onTrial } = options;
  const [agent, cases, began] = [subject as Agent, readCases(given), performance.now()];
  const total = cases.length * repeat;
  checkEval(options, total);
  const tape = tapeOf(agent, options);
  await mustFit(agent, cases, judges, (model) => tape(model, ''));

  const ending = new AbortController();
  const signals = [ending.signal, ...(options.signal ? [options.signal] : [])];
  let [done, outages] = [0, 0];

  async function take(one: Case, at: number): Promise<Trial> {
    // Without this, a recording would keep Ctrl-C and the progress line waiting until the end.
    await setImmediate();
    const signal = AbortSignal.any(signals);
    if (signal.aborted) return unplayed();
    const store = memory();
    const modelFor = (model: Model): Model => tape(model, `${one.name}, trial ${at + 1}`);
    const trial = await runTrial(agent, one, judges, { store, signal, modelFor });
    if (trial.outcome === 'skipped') return trial;
    outages = trial.error && isOutage(trial.error) ? outages + 1 : 0;
    if (outages >= MAX_OUTAGES) ending.abort();
    if (keep && trial.outcome !== 'passed') await copyThreads(store, keep);
    onTrial?.({ name: one.name, trial, done: ++done, total });
    return trial;
  }

  const queue = new PQueue({ concurrency });
  const trialsOf = (one: Case): Promise<Trial[]> =>
    Promise.all(Array.from({ length: repeat }, (_, at) => queue.add(() => take(one, at))));
  try {
    const reports = await Promise.all(cases.map(async (one) => caseReport(one.name, await trialsOf(one))));
    const stopped = done === total ? undefined : options.signal?.aborted ? 'cancelled' : 'outage';
    return reportOf(reports, { repeat, stopped, ms: Math.round(performance.now() - began) });
  } finally {
    // If `keep` or `onTrial` threw, no trial may go on spending.
    ending.abort();
    await queue.onIdle();
  }
}
