// Reading threads, which runs nothing and needs no agent.
import { pendingOf } from '../machines/calls.ts';
import { apply, type Fact } from '../machines/facts.ts';
import type { Content } from '../machines/messages.ts';
import { recovered } from '../machines/outcomes.ts';
import { type Result, resultOf } from '../machines/result.ts';
import { checkOptions } from './check-options.ts';
import { factsOf, type Loaded, load, storeFailed } from './replay.ts';
import type { Store, ThreadStatus } from './store.ts';
import { depthOf } from './sub-threads.ts';

/** `interrupted`: its process died, and `resume` continues it. */
export type Status = ThreadStatus | 'interrupted';

/** A thread as it stands: the result of its last run so far, and the messages that the model has yet to read. */
export type ThreadState = Omit<Result<unknown>, 'status' | 'ignored'> & {
  status: Status;
  owner: string | null;
  inbox: Content[];
};

export type ThreadSummary = { id: string; owner: string | null; status: Status; updatedAt: number };
export type ThreadQuery = { status?: Status; owner?: string; limit?: number; subThreads?: boolean };

/** A fact, and when it happened, in milliseconds since 1970. */
export type JournalLine = { at: number; fact: Fact };

export function stateOf(threadId: string, { thread, leased }: Loaded): ThreadState {
  const recovery = leased ? [] : recovered(thread);
  const isWaiting = recovery.length === 0 && thread.inbox.length === 0 && pendingOf(thread).length > 0;
  return {
    ...resultOf(threadId, apply(thread, recovery)),
    status: thread.ending?.status ?? (leased ? 'running' : isWaiting ? 'waiting' : 'interrupted'),
    owner: thread.owner,
    inbox: thread.inbox.map(({ content }) => content),
  };
}

/** A stored thread, or `undefined` if there is none. */
export async function readThread(store: Store, threadId: string): Promise<ThreadState | undefined> {
  const loaded = await load(store, threadId);
  return loaded.position > 0 ? stateOf(threadId, loaded) : undefined;
}

/** All that happened in a thread, oldest first. */
export async function readJournal(store: Store, threadId: string): Promise<JournalLine[]> {
  const stored = await store.read(threadId, 0).catch(storeFailed);
  return (stored?.entries ?? []).flatMap((entry) =>
    factsOf(threadId, [entry]).map((fact, index) => ({ at: entry.at[index] ?? 0, fact })),
  );
}

/** Stored threads, latest change first. Those of sub-agents are left out unless asked for. */
export async function listThreads(store: Store, query: ThreadQuery = {}): Promise<ThreadSummary[]> {
  // A misspelt `owner` would list everyone's threads.
  checkOptions('A list of threads', query, { status: [], owner: [], limit: [], subThreads: [] });
  const { status, owner, limit, subThreads } = query;
  // A store has one status for a thread that is running and one that was, and the lease tells them apart.
  const stored = status === 'interrupted' ? 'running' : status;
  for (let asked = limit; ; asked = Number(asked) * 4) {
    const found = await store.list({ status: stored, owner, limit: asked }).catch(storeFailed);
    const fitting = found
      .map(
        ({ leased, ...info }): ThreadSummary =>
          info.status === 'running' && !leased ? { ...info, status: 'interrupted' } : info,
      )
      .filter((info) => info.status === (status ?? info.status) && (subThreads || depthOf(info.id) === 0));
    if (found.length !== asked || fitting.length >= Number(limit)) return fitting.slice(0, limit);
  }
}
