import { Changes } from '../http/changes.ts';
import { NOT_LOADED, replay } from '../replay.ts';
import type { Entry, Store } from '../store.ts';
import { type Draft, type LiveRuns, turnOf } from './live-runs.ts';
import { NO_THREAD, type View, viewOf } from './view.ts';

const stampOf = (entry: Entry | undefined): string | undefined => entry && `${entry.at}/${JSON.stringify(entry.facts)}`;

/** One thread as it stands, for all who follow it here. It queues nothing: each follower takes what it lacks. */
export class Room {
  threadId: string;
  view: View = NO_THREAD;
  changes = new Changes();
  users = 0;
  /** Set while the store cannot be read. */
  isBroken = false;
  #store: Store;
  #live: LiveRuns;
  #loaded = NOT_LOADED;
  #last: Entry | undefined;
  #draft: Draft | undefined;
  #reading: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;

  constructor(store: Store, threadId: string, live: LiveRuns) {
    this.#store = store;
    this.threadId = threadId;
    this.#live = live;
  }

  /** The ids of the user's messages, oldest first. */
  get received(): ReadonlySet<string> {
    return this.#loaded.received;
  }

  /** The reply that is streaming. It stays until the journal has what follows it, so a client never sees a gap. */
  get draft(): Draft | undefined {
    if (this.view.standing.status !== 'running') this.#draft = undefined;
    else {
      const turn = turnOf(this.#loaded.thread);
      this.#draft = [this.#live.of(this.threadId)?.draft, this.#draft].find((draft) => draft?.turn === turn);
    }
    return this.#draft;
  }

  get state(): string {
    return (this.view.standing.status === 'running' && this.#live.of(this.threadId)?.state) || this.view.state;
  }

  /** Whether the thread is this owner's, or still to be made. */
  admits(owner: string): boolean {
    return this.view.owner === undefined || this.view.owner === owner;
  }

  /** Takes in what the journal has gained. Calls that overlap share a read. */
  refresh(): Promise<void> {
    this.#queued ??= this.#reading.then(() => {
      this.#queued = undefined;
      const read = this.#read();
      this.#reading = read.catch(() => {
        this.isBroken = true;
        this.changes.notify();
      });
      return read;
    });
    return this.#queued;
  }

  async #read(): Promise<void> {
    const isLive = this.#live.all.has(this.threadId);
    // The last entry is read again: if it differs, the thread was deleted, and its id may be someone else's by now.
    const overlap = Math.min(this.#loaded.position, 1);
    const stored = await this.#store.read(this.threadId, this.#loaded.position - overlap);
    const first = stored?.entries[0];
    if (overlap && first !== this.#last && stampOf(first) !== stampOf(this.#last)) {
      [this.#loaded, this.view] = [NOT_LOADED, NO_THREAD];
      this.changes.notify();
      return this.#read();
    }
    const entries = stored?.entries.slice(overlap) ?? [];
    // A stall can outlast the lease of a run that is alive.
    const leased = stored?.leased === true || (isLive && this.#loaded.leased);
    this.isBroken = false;
    if (entries.length === 0 && leased === this.#loaded.leased) return;
    this.#loaded = replay(this.threadId, this.#loaded, { entries, leased });
    this.#last = entries.at(-1) ?? this.#last;
    this.view = viewOf(this.threadId, this.#loaded, this.view);
    this.changes.notify();
  }
}
