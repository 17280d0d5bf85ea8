import type { Store } from '../store.ts';

/** Copies every thread, and no business key. */
export async function copyThreads(from: Store, to: Store): Promise<void> {
  for (const { id, status, owner } of await from.list({})) {
    const { entries = [] } = (await from.read(id, 0)) ?? {};
    for (const [position, entry] of entries.entries()) {
      await to.append(id, { position, entry, driver: { holder: '', leaseMs: 0, status, owner } });
    }
  }
}
