// The effects that last as long as a state.
import type { AnyActorRef } from 'xstate';
import { pendingOf } from '../machines/calls.ts';
import type { Context } from '../machines/events.ts';
import { isRetryable } from '../machines/guards.ts';
import { backoffMs, sleep } from './clock.ts';
import { compactHistory } from './compact.ts';
import { toRunError } from './errors.ts';
import { recallThread } from './recall.ts';
import { type Run, runOf } from './run.ts';
import { Task } from './task.ts';
import { callModel } from './think.ts';
import { checkReply } from './validate.ts';

type Work = (run: Run, task: Task, context: Context) => Promise<void>;

/** A model and tools that never wait would starve timers, so the event loop gets a turn this often. */
const YIELD_EVERY_MS = 50;

type Moment = { self: AnyActorRef; context: Context };

async function perform(work: Work, run: Run, task: Task, context: Context): Promise<void> {
  try {
    // The chart is still in its transition, and may leave the state before that is over.
    await run.hold(task);
    if (!task.ended) await work(run, task, context);
  } catch (error) {
    task.finish({ type: 'run.broke', error: toRunError(error) }, true);
  }
}

function effect(work: Work): (moment: Moment) => void {
  return ({ self, context }) => {
    const run = runOf(self);
    // A restored snapshot must not act on what it remembers.
    if (!run || (run.isRecovering && work !== recallThread)) return;
    run.effect = new Task(run);
    void perform(work, run, run.effect, context);
  };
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
  run.ticker.stop();
  task.onEnd(() => run.ticker.start());
  await run.journal.release('waiting');
  if (!task.ended) watchExpiry(run, task);
  if (!task.ended) run.emit({ type: 'waiting', pending: pendingOf(run.thread) });
  if (!task.ended) run.options.onWait?.();
};

const startWaiting = effect(awaitPerson);
const endEffect = ({ self }: Moment): void => runOf(self)?.effect?.end();

/** What a waiting run asks has changed, so it must store that, free its lease and ask anew. */
function askAgain(moment: Moment): void {
  if (!moment.self.getSnapshot().hasTag('waiting')) return;
  endEffect(moment);
  startWaiting(moment);
}

export const stateEffects = {
  callModel: effect(callModel),
  compactHistory: effect(compactHistory),
  checkReply: effect(checkReply),
  awaitPerson: startWaiting,
  saveStep: effect(saveStep),
  backOff: effect(backOff),
  recallThread: effect(recallThread),
  endEffect,
  askAgain,
};
