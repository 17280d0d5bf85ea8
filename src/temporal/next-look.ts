import type { Loaded } from '../replay.ts';
import { hasWork, isUnfinished } from '../thread-later.ts';
import { stateOf } from '../thread-state.ts';

/** How often a thread that another process drives is looked at. */
const WATCH_MS = 2000;

/** How long until the thread needs a worker, or `null` for never. */
export function nextLook(threadId: string, loaded: Loaded): number | null {
  if (!isUnfinished(loaded)) return null;
  if (loaded.leased) return WATCH_MS;
  if (hasWork(loaded)) return 0;
  const expiry = Math.min(...stateOf(threadId, loaded).pending.map(({ expiresAt = Infinity }) => expiresAt));
  return expiry === Infinity ? null : Math.max(1, expiry + 1 - Date.now());
}
