// What stands between all runs and one model or tool. The libraries load only when an agent has a use for them.
import type PQueue from 'p-queue';
import type { MachineEvent } from '../machines/events.ts';
import { type Breaker, type BreakerOptions, type Health, makeBreaker } from './breaker.ts';
import type { RunEvent } from './events.ts';
import { checkLimit } from './limits.ts';
import type { Run } from './run.ts';
import type { Task } from './task.ts';

/** Limits for all the runs of a process. Models and tools that are given the same object share them. */
export type Throttle = {
  /** At most this many at once. */
  concurrency?: number;
  /** At most this many starts in any `perMs`. */
  rate?: number;
  /** A second by default. */
  perMs?: number;
};

export type Traffic = {
  /** On by default for a model that has a fallback, and off for a tool. */
  breaker?: boolean | BreakerOptions;
  throttle?: Throttle;
};

type Visit = {
  target: Traffic;
  hasBreaker: boolean;
  queued: Extract<RunEvent, { type: 'queued' }>;
  /** What the event that ends the task shows of the target. */
  healthAfter(event: MachineEvent | undefined): Health;
};

const breakers = new WeakMap<Traffic, Promise<Breaker>>();
const queues = new WeakMap<Throttle, Promise<PQueue>>();

function checkNumbers(label: string, given: unknown, names: string[]): void {
  if (typeof given !== 'object' || given === null) throw new TypeError(`${label} takes { ${names.join(', ')} }.`);
  for (const [name, value] of Object.entries(given)) {
    if (!names.includes(name)) throw new TypeError(`${label} has no "${name}". Choose from: ${names.join(', ')}.`);
    checkLimit(`${label}: ${name}`, value, !name.endsWith('Ms'));
  }
}

export function checkTraffic(owner: string, { breaker = false, throttle }: Traffic): void {
  if (typeof breaker !== 'boolean') checkNumbers(`The breaker of ${owner}`, breaker, ['failures', 'cooldownMs']);
  if (throttle !== undefined) checkNumbers(`The throttle of ${owner}`, throttle, ['concurrency', 'rate', 'perMs']);
}

async function makeQueue({ concurrency, rate, perMs = 1000 }: Throttle): Promise<PQueue> {
  const { default: Queue } = await import('p-queue');
  return new Queue({ concurrency, ...(rate && { intervalCap: rate, interval: perMs, strict: true }) });
}

/** Waits for a place, which the task then holds until it ends. */
async function takeTurn(run: Run, task: Task, throttle: Throttle, queued: RunEvent): Promise<void> {
  if (!queues.has(throttle)) queues.set(throttle, makeQueue(throttle));
  const queue = (await queues.get(throttle)) as PQueue;
  if (task.ended) return;
  const turn = Promise.withResolvers<void>();
  const leaving = new AbortController();
  let hasTurn = false;
  const occupy = (): Promise<never> => {
    hasTurn = true;
    turn.resolve();
    return new Promise(() => {});
  };
  // An abort takes the task out of the queue, or frees its place.
  task.onEnd(() => leaving.abort());
  queue.add(occupy, { signal: leaving.signal }).catch(() => turn.resolve());
  if (!hasTurn) run.emit(queued);
  await turn.promise;
}

/** Waits until the task may use the target. False if its breaker is open. */
export async function admit(
  run: Run,
  task: Task,
  { target, hasBreaker, queued, healthAfter }: Visit,
): Promise<boolean> {
  if (hasBreaker && !breakers.has(target)) breakers.set(target, makeBreaker(Object(target.breaker)));
  const breaker = hasBreaker ? await breakers.get(target) : undefined;
  if (breaker) {
    const report = breaker.pass(run.thread.run.id);
    if (!report) return false;
    task.onEnd((event) => report(healthAfter(event)));
  }
  if (target.throttle) await takeTurn(run, task, target.throttle, queued);
  return !breaker?.isOpen();
}
