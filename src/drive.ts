import { type ActorOptions, type AnyActorLogic, createActor } from 'xstate';
import type { chart } from '../machines/chart.ts';
import type { Fact } from '../machines/facts.ts';
import type { Json } from '../machines/messages.ts';
import type { Result } from '../machines/result.ts';
import type { Thread } from '../machines/thread.ts';
import type { Kinds } from './check-options.ts';
import type { Clock } from './clock.ts';
import type { Listeners } from './events.ts';
import type { PreparedInput } from './machine.ts';
import type { Setup } from './options.ts';
import { Run, type RunSetup } from './run.ts';

/** What every call that runs the machine takes. */
export type DriveOptions<Output = unknown> = Listeners<Output> & {
  /** Cancels the run. */
  signal?: AbortSignal;
  /** An XState inspector. */
  inspect?: ActorOptions<AnyActorLogic>['inspect'];
  /** Times the run's limits and backoff, in place of the real clock. */
  clock?: Clock;
};

export const DRIVE_OPTIONS: Kinds<DriveOptions> = {
  signal: ['an object'],
  onText: ['a function'],
  onEvent: ['a function'],
  inspect: [],
  clock: [],
};

/** An agent's parts, as its runs and threads share them. */
export type Engine = Setup & {
  machine: typeof chart;
  /** With a store in memory, the contexts of the threads that wait. */
  contexts: Map<string, unknown>;
};

export type Start = Pick<RunSetup, 'threadId' | 'position' | 'context' | 'isUnnamed'> & {
  thread: Thread;
  facts: Fact[];
};

/** The journal holds an output as JSON. The caller gets what the schema makes of it. */
export async function withOutput({ output }: Setup, result: Result<unknown>): Promise<Result<unknown>> {
  if (!output || result.status !== 'done' || result.output === undefined) return result;
  const parsed = await output.parse(result.output as Json);
  return parsed.problem === undefined ? { ...result, output: parsed.value } : result;
}

/** Runs the machine until it ends or waits for a person. */
export async function drive(
  engine: Engine,
  { thread, facts, ...start }: Start,
  { signal, inspect, clock, onText, onEvent }: DriveOptions,
): Promise<{ result: Result<unknown>; hasWritten: boolean }> {
  const { threadId } = start;
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const run = new Run(engine, { ...start, clock, onText, onEvent, onWait: resolve });
  const input: PreparedInput = {
    prepared: () => ({ run, opening: { threadId, settings: engine.settings, thread, facts } }),
  };
  const actor = createActor(engine.machine, { input: input as never, inspect });
  const cancel = (): void => run.send({ type: 'user.cancelled' });
  actor.subscribe({ complete: resolve, error: reject });
  actor.start();
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel);
  try {
    await promise;
  } finally {
    signal?.removeEventListener('abort', cancel);
    actor.stop();
    await run.close();
  }
  const { failure, hasWritten } = run.journal;
  const result = run.result();
  if (engine.store.inMemory && run.thread.run.hasContext) {
    if (result.status === 'waiting') engine.contexts.set(threadId, await run.context().catch(() => undefined));
    else if (!failure) engine.contexts.delete(threadId);
  }
  return { result: await withOutput(engine, result), hasWritten };
}

/** Ends a call's events with its result. */
export function finished(result: Result<unknown>, { onEvent }: DriveOptions): Result<unknown> {
  onEvent?.({ type: 'finish', result });
  return result;
}
