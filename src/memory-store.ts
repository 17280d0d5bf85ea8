import type { Entry, KeyRecord, Store, ThreadInfo } from './store.ts';

type Stored = Omit<ThreadInfo, 'leased'> & { entries: Entry[]; holder: string; leasedUntil: number };

/** What a key becomes when its call settles, by the rule of `Append.settle`. */
export function settledKey(held: KeyRecord | undefined, settled: KeyRecord): KeyRecord | undefined {
  if (held?.result !== undefined) return held;
  if (settled.result !== undefined) return { ...(held ?? settled), result: settled.result };
  return held?.ref === settled.ref ? undefined : held;
}

/** Whether a key is still held once `settle` is applied. */
export const isTaken = (key: string, held: KeyRecord | undefined, settle: KeyRecord[]): boolean =>
  settle.filter((record) => record.key === key).reduce(settledKey, held) !== undefined;

/** A store that lasts as long as the process. */
export function memory(): Store {
  const threads = new Map<string, Stored>();
  const keys = new Map<string, KeyRecord>();
  const isLeased = (thread: Stored): boolean => thread.leasedUntil > Date.now();

  return {
    inMemory: true,
    async read(id, from) {
      const thread = threads.get(id);
      return thread && { entries: thread.entries.slice(from), leased: isLeased(thread) };
    },
    async append(id, { position, entry, driver, settle = [], claim }) {
      let thread = threads.get(id);
      if (position !== (thread?.entries.length ?? 0)) return 'conflict';
      if (claim && isTaken(claim.key, keys.get(claim.key), settle)) return 'claimed';
      for (const record of settle) {
        const next = settledKey(keys.get(record.key), record);
        if (next) keys.set(record.key, structuredClone(next));
        else keys.delete(record.key);
      }
      if (claim) keys.set(claim.key, structuredClone(claim));
      if (!thread) {
        thread = { id, owner: null, status: 'running', updatedAt: 0, entries: [], holder: '', leasedUntil: 0 };
        threads.set(id, thread);
      }
      thread.entries.push(entry);
      thread.updatedAt = Date.now();
      if (driver) {
        thread.holder = driver.holder;
        thread.status = driver.status;
        thread.owner = driver.owner;
        thread.leasedUntil = driver.leaseMs && thread.updatedAt + driver.leaseMs;
      }
      return 'stored';
    },
    async renew(id, holder, ms) {
      const thread = threads.get(id);
      if (thread?.holder === holder) thread.leasedUntil = ms && Date.now() + ms;
    },
    key: async (key) => structuredClone(keys.get(key)),
    async list({ status, owner, limit }) {
      return [...threads.values()]
        .filter((thread) => (status ?? thread.status) === thread.status && (owner ?? thread.owner) === thread.owner)
        .sort((a, b) => b.updatedAt - a.updatedAt)
        .slice(0, limit)
        .map((thread) => {
          const { id, updatedAt } = thread;
          return { id, owner: thread.owner, status: thread.status, leased: isLeased(thread), updatedAt };
        });
    },
    async delete(id) {
      threads.delete(id);
    },
  };
}
