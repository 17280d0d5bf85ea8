import { ApplicationFailure, activityInfo, getClient, heartbeat } from '@temporalio/activity';
import type { Agent } from '../agent.ts';
import { RunFailure } from '../errors.ts';
import { type Loaded, load } from '../replay.ts';
import type { Store, ThreadInfo, ThreadStatus } from '../store.ts';
import { depthOf } from '../sub-threads.ts';
import { hasWork, isUnfinished } from '../thread-later.ts';
import { stateOf } from '../thread-state.ts';
import type { Report } from './options.ts';
import { wake } from './wake.ts';

export const HEARTBEAT_MS = 1000;
/** How often a thread that another process drives is looked at. */
const WATCH_MS = 2000;
/** A change is swept once it is this old. By then it is committed, and most threads have moved on. */
const IDLE_MS = 3000;
const LEFT_TO_OTHERS = ['busy', 'takenOver', 'deleted', 'notFound'];

export type Activities = {
  /** Runs what there is to run. Gives how long until the thread needs another look, or `null` for never. */
  driveThread(threadId: string): Promise<number | null>;
  /** Wakes the threads whose last change is later than `since` and may need a worker. Gives the next `since`. */
  wakeIdleThreads(since: number): Promise<number>;
};

function nextLook(threadId: string, loaded: Loaded): number | null {
  if (!isUnfinished(loaded)) return null;
  if (loaded.leased) return WATCH_MS;
  if (hasWork(loaded)) return 0;
  const expiry = Math.min(...stateOf(threadId, loaded).pending.map(({ expiresAt = Infinity }) => expiresAt));
  return expiry === Infinity ? null : Math.max(1, expiry + 1 - Date.now());
}

async function changedSince(store: Store, status: ThreadStatus, since: number): Promise<ThreadInfo[]> {
  for (let limit = 100; ; limit *= 4) {
    const found = await store.list({ status, limit });
    const fresh = found.filter(({ updatedAt }) => updatedAt > since);
    if (fresh.length < limit) return fresh;
  }
}

export function activitiesOf(agent: Agent<unknown, unknown>, report: Report): Activities {
  const { store } = agent;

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
    const { error } = await agent.thread(threadId).resume({ unasked: true });
    const after = await load(store, threadId);
    if (error && !LEFT_TO_OTHERS.includes(error.code)) {
      const failure = new RunFailure(error.code, error.message);
      // A failure that the journal holds is the run's ending. One that it could not take is tried again.
      if (!after.thread.ending || after.position === before.position) throw failure;
      report(failure, threadId);
    }
    return nextLook(threadId, after);
  }

  async function sweep(since: number): Promise<number> {
    const until = Date.now() - IDLE_MS;
    const changed = [
      ...(await changedSince(store, 'running', since)),
      ...(await changedSince(store, 'waiting', since)),
    ];
    let last = since;
    for (const { id, updatedAt } of changed) {
      if (updatedAt > until || depthOf(id) > 0) continue;
      last = Math.max(last, updatedAt);
      // One thread that cannot be read must not hold up the rest.
      const waitMs = await load(store, id).then(
        (loaded) => nextLook(id, loaded),
        () => 0,
      );
      if (waitMs !== null) await wake(getClient(), activityInfo().taskQueue, id);
    }
    return last;
  }

  return {
    driveThread: (threadId) => attend(threadId, () => drive(threadId)),
    wakeIdleThreads: (since) => attend(undefined, () => sweep(since)),
  };
}
