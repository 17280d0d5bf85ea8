import { memory } from '../memory-store.ts';
import type { Append, Store } from '../store.ts';

function mustLast({ driver, claim, entry }: Append): boolean {
  if (claim || driver?.status === 'waiting') return true;
  return entry.facts.some((fact) => fact.type === 'call.checked' && fact.verdict.effect === 'write');
}

/** Keeps one run in memory, and moves it to `disk` before it waits or makes a declared write. Most runs do neither. */
export function spillingTo(disk: Store): Store {
  let current = memory();
  const held: Append[] = [];
  return {
    async append(threadId, append) {
      if (current !== disk && mustLast(append)) {
        for (const earlier of held.splice(0)) await disk.append(threadId, { ...earlier, durable: false });
        current = disk;
      }
      const outcome = await current.append(threadId, append);
      if (current !== disk && outcome === 'stored') held.push(append);
      return outcome;
    },
    read: (threadId, from) => current.read(threadId, from),
    renew: (threadId, holder, ms) => current.renew(threadId, holder, ms),
    delete: (threadId) => current.delete(threadId),
    list: (filter) => current.list(filter),
    key: (key) => disk.key(key),
  };
}
