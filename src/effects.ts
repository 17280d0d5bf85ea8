// The effects that last as long as a state.
import { type AnyActorRef, fromCallback } from 'xstate';
import { pendingOf } from '../machines/calls.ts';
import type { StateEffect } from '../machines/chart.ts';
import type { Context } from '../machines/events.ts';
import { isRetryable } from '../machines/guards.ts';
import { backoffMs, sleep } from './clock.ts';
import { compactHistory } from './compact.ts';
import { toRunError } from './errors.ts';
import { recallThread } from './recall.ts';
import { type Run, runs } from './run.ts';
import { Task } from './task.ts';
import { callModel } from './think.ts';
import { checkReply } from './validate.ts';

type Work = (run: Run, task: Task, context: Context) => Promise<void>;

/** A model and tools that never wait would starve timers, so the event loop gets a turn this often. */
const YIELD_EVERY_MS = 50;

function effect(work: Work, onExit?: (run: Run) => void): StateEffect {
  return fromCallback(({ self, input }) => {
    const run = runs.get(self._parent as AnyActorRef);
    // XState restarts a restored snapshot's effects, which must not act on what it remembers.
    if (!run || (run.isRecovering && work !== recallThread)) return;
    const task = new Task(run);
    const held = run.hold(task);
    const working = held ? held.then(() => (task.ended ? undefined : work(run, task, input))) : work(run, task, input);
    working.catch((error) => task.finish({ type: 'run.broke', error: toRunError(error) }, true));
    return () => {
      task.end();
      onExit?.(run);
    };
  });
}

const saveStep: Work = async (run, task) => {
  await run.journal.save();
  if (performance.now() - run.yieldedAt > YIELD_EVERY_MS) {
    await sleep(0);
    run.yieldedAt = performance.now();
  }
  task.finish({ type: 'step.saved' });
};

const backOff: Work = async (run, task, context) => {
  await run.journal.save();
  const ms = isRetryable(context) ? (context.failure?.retryAfterMs ?? backoffMs(context.failures)) : 0;
  if (ms > 0) task.after(ms, () => task.finish({ type: 'backoff.ended' }));
  else task.finish({ type: 'backoff.ended' });
};

function watchExpiry(run: Run, task: Task): void {
  const [first] = pendingOf(run.thread)
    .filter((request) => request.expiresAt !== undefined)
    .sort((a, b) => Number(a.expiresAt) - Number(b.expiresAt));
  if (!first) return;
  const left = Number(first.expiresAt) - Date.now();
  if (left > 0) task.after(left, () => watchExpiry(run, task));
  else task.send({ type: 'approval.expired', id: first.id });
}

const awaitPerson: Work = async (run, task) => {
  run.stopTicking();
  await run.journal.release('waiting');
  if (!task.ended) watchExpiry(run, task);
  if (!task.ended) run.emit({ type: 'waiting', pending: pendingOf(run.thread) });
  if (!task.ended) run.options.onWait?.();
};

export const stateEffects = {
  callModel: effect(callModel),
  compactHistory: effect(compactHistory),
  checkReply: effect(checkReply),
  awaitPerson: effect(awaitPerson, (run) => run.startTicking()),
  saveStep: effect(saveStep),
  backOff: effect(backOff),
  recallThread: effect(recallThread),
};
