import { activityInfo, getClient } from '@temporalio/activity';
import { load } from '../replay.ts';
import type { Store, ThreadInfo, ThreadStatus } from '../store.ts';
import { depthOf } from '../sub-threads.ts';
import { nextLook } from './next-look.ts';
import { wake } from './wake.ts';

/** A change is swept once it is this old. By then it is committed, and most threads have moved on. */
const IDLE_MS = 3000;

async function changedSince(store: Store, status: ThreadStatus, since: number): Promise<ThreadInfo[]> {
  for (let limit = 100; ; limit *= 4) {
    const found = await store.list({ status, limit });
    const fresh = found.filter(({ updatedAt }) => updatedAt > since);
    if (fresh.length < limit) return fresh;
  }
}

export async function sweep(store: Store, since: number): Promise<number> {
  const until = Date.now() - IDLE_MS;
  const changed = [...(await changedSince(store, 'running', since)), ...(await changedSince(store, 'waiting', since))];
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
