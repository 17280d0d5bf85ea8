import type { Store } from '../store.ts';
import { deleteThread } from '../sub-threads.ts';
import { Feed } from './feed.ts';

/** How many threads that nobody uses keep their feed. */
const KEPT_FEEDS = 100;

/** The feeds of the latest threads. A temporary thread is deleted with its feed. */
export class Feeds {
  #feeds = new Map<string, Feed>();
  #store: Store;
  #onChange: () => void;

  constructor(store: Store, onChange: () => void) {
    this.#store = store;
    this.#onChange = onChange;
  }

  of(threadId: string): Feed {
    const feed = this.#feeds.get(threadId) ?? new Feed(this.#store, threadId, this.#onChange);
    this.#feeds.delete(threadId);
    for (const [id, { users }] of this.#feeds) {
      if (this.#feeds.size < KEPT_FEEDS) break;
      if (users === 0) this.#drop(id);
    }
    this.#feeds.set(threadId, feed);
    return feed;
  }

  clear(): void {
    for (const id of this.#feeds.keys()) this.#drop(id);
  }

  #drop(threadId: string): void {
    if (this.#feeds.get(threadId)?.isTemporary) void deleteThread(this.#store, threadId);
    this.#feeds.delete(threadId);
  }
}
