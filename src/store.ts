import type { Fact } from '../machines/facts.ts';
import type { JsonObject } from '../machines/messages.ts';

/** Facts that were stored together. To a store it is opaque JSON. */
export type Entry = {
  format: number;
  facts: Fact[];
  /** When each fact happened, in milliseconds since 1970. */
  at: number[];
  /** Added by a process that was not driving the thread. */
  guest?: true;
};

export type ThreadStatus = 'running' | 'waiting' | 'done' | 'stopped' | 'failed';

/** A thread that is `running` but not `leased` has lost its process, and can be resumed. */
export type ThreadInfo = { id: string; owner: string | null; status: ThreadStatus; leased: boolean; updatedAt: number };

export type ThreadFilter = { status?: ThreadStatus; owner?: string; limit?: number };

/** A claimed business key. It has a `result` once its write has succeeded. */
export type KeyRecord = {
  key: string;
  /** The call that holds it. */
  ref: string;
  threadId: string;
  /** Who may see `args` and `result`. */
  scope: string;
  args: JsonObject;
  result?: string;
};

export type Append = {
  /** How many entries the thread must have now. At 0 the thread is created. */
  position: number;
  entry: Entry;
  /** Sets the thread's listing and its lease, whoever held it. A `leaseMs` of 0 frees it. A guest gives none. */
  driver?: { holder: string; leaseMs: number; status: ThreadStatus; owner: string | null };
  /**
   * Applied before `claim`. With a `result`: set it on a key that has none yet, or store the record if the key is free.
   * Without: free the key if this `ref` holds it and it has no result.
   */
  settle?: KeyRecord[];
  /** Stored only if its key is free. */
  claim?: KeyRecord;
  /** The entry must survive a power cut once the call returns. */
  durable?: boolean;
};

/** Where threads live. `storeContract` from `agentchart/testing` tests an implementation. */
export type Store = {
  /** Set by a store that lives on the heap, so that a finished `agent.run` is not kept. */
  inMemory?: boolean;
  /** The entries from a position on, and whether a lease is live. `undefined` if there is no such thread. */
  read(threadId: string, from: number): Promise<{ entries: Entry[]; leased: boolean } | undefined>;
  /** All or nothing. `conflict`: the position was wrong. `claimed`: the key was not free. */
  append(threadId: string, append: Append): Promise<'stored' | 'conflict' | 'claimed'>;
  /** Makes the lease end `ms` from now, if `holder` was the last to take it. One that was freed may stay free. */
  renew(threadId: string, holder: string, ms: number): Promise<void>;
  key(key: string): Promise<KeyRecord | undefined>;
  /** Latest change first. */
  list(filter: ThreadFilter): Promise<ThreadInfo[]>;
  /** Removes the thread. Its business keys stay. */
  delete(threadId: string): Promise<void>;
};
