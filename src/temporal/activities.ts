import { ApplicationFailure, activityInfo, heartbeat } from '@temporalio/activity';
import type { Agent } from '../agent.ts';
import { RunFailure } from '../errors.ts';
import { load } from '../replay.ts';
import type { Report } from '../server/report.ts';
import { depthOf } from '../sub-threads.ts';
import { hasWork, isUnfinished } from '../thread-later.ts';
import { Crashes } from './crashes.ts';
import { nextLook } from './next-look.ts';
import { sweep } from './sweep.ts';

export const HEARTBEAT_MS = 1000;
const LEFT_TO_OTHERS = ['busy', 'takenOver', 'deleted', 'notFound'];

export type Activities = {
  /** Runs what there is to run. Gives how long until the thread needs another look, or `null` for never. */
  driveThread(threadId: string): Promise<number | null>;
  /** Wakes the threads whose last change is later than `since` and may need a worker. Gives the next `since`. */
  wakeIdleThreads(since: number): Promise<number>;
};

export function activitiesOf(agent: Agent<unknown, unknown>, report: Report): Activities {
  const { store } = agent;
  const crashes = new Crashes(agent);

  // Temporal's cancellation is not passed on. It may come of a missed heartbeat, and the lease already keeps attempts apart.
  async function attend<T>(threadId: string | undefined, work: () => Promise<T>): Promise<T> {
    using _beating = setInterval(heartbeat, HEARTBEAT_MS);
    try {
      return await work();
    } catch (error) {
      report(error, threadId);
      // An error's words can hold anything, and Temporal would keep them.
      throw ApplicationFailure.retryable("See the worker's log.", 'agentchart');
    }
  }

  async function drive(threadId: string): Promise<number | null> {
    // A sub-agent's thread goes on through its parent's.
    if (depthOf(threadId) > 0) return null;
    const before = await load(store, threadId);
    if (before.leased || !isUnfinished(before)) return nextLook(threadId, before);
    const wasLost = activityInfo().attempt > 1 && !before.thread.ending && hasWork(before);
    const resumed = wasLost
      ? crashes.resume(threadId, before.position)
      : agent.thread(threadId).resume({ unasked: true });
    const { error } = (await resumed) ?? {};
    const after = await load(store, threadId);
    if (error && !LEFT_TO_OTHERS.includes(error.code)) {
      const failure = new RunFailure(error.code, error.message);
      // A failure that the journal holds is the run's ending. One that it could not take is tried again.
      if (!after.thread.ending || after.position === before.position) throw failure;
      report(failure, threadId);
    }
    return nextLook(threadId, after);
  }

  return {
    driveThread: (threadId) => attend(threadId, () => drive(threadId)),
    wakeIdleThreads: (since) => attend(undefined, () => sweep(store, since)),
  };
}
