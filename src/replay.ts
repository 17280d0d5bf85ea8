import { apply, type Fact } from '../machines/facts.ts';
import { NEW_THREAD, type Thread } from '../machines/thread.ts';
import { sleep } from './clock.ts';
import { isWhole } from './entry-shape.ts';
import { messageOf, RunFailure } from './errors.ts';
import type { Entry, Store } from './store.ts';

/** The format of the entries that this release writes. */
export const FORMAT = 1;

/** A lease that is not renewed for this long is free, so a dead process is taken over within 2 s. */
export const LEASE_MS = 1500;
const POLL_MS = 25;

/** Gives a store's own failure the code `store`. */
export function storeFailed(error: unknown): never {
  throw error instanceof RunFailure ? error : new RunFailure('store', messageOf(error));
}

const damaged = (threadId: string): RunFailure =>
  new RunFailure('store', `The journal of thread "${threadId}" is damaged. Restore it from a backup.`);

export function factsOf(threadId: string, entries: Entry[]): Fact[] {
  return entries.flatMap((entry) => {
    if (typeof entry?.format === 'number' && entry.format > FORMAT) {
      const formats = `has format ${entry.format}, and this release reads format ${FORMAT}`;
      throw new RunFailure('format', `Thread "${threadId}" ${formats}. Upgrade agentchart to open it.`);
    }
    if (entry?.format !== FORMAT || !isWhole(entry)) throw damaged(threadId);
    return entry.facts;
  });
}

/** A thread as of a position in its journal, with the ids of its messages. At position 0 it does not exist. */
export type Loaded = { thread: Thread; position: number; leased: boolean; received: ReadonlySet<string> };

export const NOT_LOADED: Loaded = { thread: NEW_THREAD, position: 0, leased: false, received: new Set() };

/** Reads a thread, or what was added to it since an earlier read. */
export async function load(store: Store, threadId: string, earlier = NOT_LOADED): Promise<Loaded> {
  const stored = await store.read(threadId, earlier.position).catch(storeFailed);
  return stored ? replay(threadId, earlier, stored) : NOT_LOADED;
}

/** The thread after the entries that follow an earlier read. */
export function replay(threadId: string, earlier: Loaded, stored: { entries: Entry[]; leased: boolean }): Loaded {
  const facts = factsOf(threadId, stored.entries);
  const ids = facts.filter((fact) => fact.type === 'message.received').map(({ id }) => id);
  try {
    return {
      thread: apply(earlier.thread, facts),
      position: earlier.position + stored.entries.length,
      leased: stored.leased,
      received: ids.length > 0 ? new Set([...earlier.received, ...ids]) : earlier.received,
    };
  } catch {
    throw damaged(threadId);
  }
}

/** Follows a thread until its lease is free or `isEnough` says so. By default it waits just long enough to outlast a dead process. */
export async function whenFree(
  store: Store,
  threadId: string,
  first: Loaded,
  isEnough: (waitedMs: number) => boolean = (waitedMs) => waitedMs > LEASE_MS + 500,
): Promise<Loaded> {
  const start = performance.now();
  let loaded = first;
  while (loaded.leased && !isEnough(performance.now() - start)) {
    await sleep(POLL_MS);
    loaded = await load(store, threadId, loaded);
  }
  return loaded;
}

export const busy = (threadId: string): RunFailure =>
  new RunFailure('busy', `Thread "${threadId}" is being run elsewhere. Read it to see how that ends.`);
