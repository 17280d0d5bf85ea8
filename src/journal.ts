import type { Fact } from '../machines/facts.ts';
import { RunFailure } from './errors.ts';
import { mintId } from './ids.ts';
import { FORMAT, factsOf, LEASE_MS, storeFailed } from './replay.ts';
import type { Entry, KeyRecord, Store, ThreadStatus } from './store.ts';

const HEARTBEAT_MS = 400;

/** What a journal tells the run that writes it. */
export type JournalListener = {
  onGuestFacts(facts: Fact[]): void;
  onStored(): void;
  onJournalError(error: unknown): void;
};

// One timer serves every open journal.
const open = new Set<Journal>();
let heartbeat: ReturnType<typeof setInterval> | undefined;

function beat(): void {
  for (const journal of open) journal.poll();
  if (open.size > 0) return;
  clearInterval(heartbeat);
  heartbeat = undefined;
}

/** Has this process's driver of a thread, if there is one, read what was just added. */
async function nudge(store: Store, threadId: string): Promise<void> {
  for (const journal of open) if (journal.store === store && journal.threadId === threadId) await journal.poll();
}

/** Adds facts to a thread that someone else may be driving. False if it has grown past `position`. */
export async function tryPost(
  store: Store,
  threadId: string,
  position: number,
  facts: Fact[],
  settle?: KeyRecord[],
): Promise<boolean> {
  const entry: Entry = { format: FORMAT, facts, at: facts.map(() => Date.now()), guest: true };
  const outcome = await store.append(threadId, { position, entry, settle, durable: true }).catch(storeFailed);
  if (outcome === 'stored') await nudge(store, threadId);
  return outcome === 'stored';
}

/** Adds a late fact at the end of a thread, wherever that is by now. */
export async function post(store: Store, threadId: string, from: number, fact: Fact, key?: KeyRecord): Promise<void> {
  for (let position = from; ;) {
    const stored = await store.read(threadId, position).catch(storeFailed);
    if (!stored && !key) return;
    const next = stored ? position + stored.entries.length : 0;
    if (await tryPost(store, threadId, next, [fact], key && [key])) {
      // A key outlives its thread, and must be settled even so.
      return stored ? undefined : store.delete(threadId);
    }
    // The thread may have been deleted and begun again, shorter than it was.
    position = next === position ? 0 : next;
  }
}

/**
 * Writes one run's facts. Safety rests on compare-and-set alone: an append that finds another driver's entry fails, and
 * nothing that must be recorded starts before its append. The lease only tells others that we are alive.
 */
export class Journal {
  store: Store;
  threadId: string;
  position: number;
  owner: string | null = null;
  /** Whether anything was stored, and why nothing more can be. */
  hasWritten = false;
  failure: unknown;
  #listener: JournalListener;
  #holder = mintId();
  #isLeased = false;
  #isClosed = false;
  #isPolling = false;
  #nextRead: Promise<void> | undefined;
  #facts: Fact[] = [];
  #at: number[] = [];
  #settle: KeyRecord[] = [];
  #durable = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(store: Store, threadId: string, position: number, listener: JournalListener) {
    this.store = store;
    this.threadId = threadId;
    this.position = position;
    this.#listener = listener;
  }

  /** Starts renewing the lease and listening for guests. */
  open(): void {
    open.add(this);
    heartbeat ??= setInterval(beat, HEARTBEAT_MS);
    heartbeat.unref?.();
  }

  add(fact: Fact, durable = false, settle?: KeyRecord): void {
    this.#facts.push(fact);
    this.#at.push(Date.now());
    this.#durable ||= durable;
    if (settle) this.#settle.push(settle);
  }

  /** Stores what was added, and takes the lease. */
  save(): Promise<unknown> {
    return this.#inTurn(() => (this.#facts.length > 0 || !this.#isLeased) && this.#append('running'));
  }

  /** Stores what was added, with nobody waiting. A failure reaches the listener. */
  flush(): void {
    this.#inTurn(() => this.#facts.length > 0 && this.#append('running')).catch(() => {});
  }

  /** Stores a write's intent, together with its claim on a key. False if the key is taken. */
  intend(fact: Fact, claim?: KeyRecord): Promise<boolean> {
    return this.#inTurn(() => this.#append('running', fact, claim));
  }

  /** Stores what was added, and frees the lease. */
  release(status: ThreadStatus): Promise<unknown> {
    return this.#inTurn(
      () => (this.#facts.length > 0 || this.#isLeased) && this.#append(status, undefined, undefined, 0),
    );
  }

  async close(status: ThreadStatus): Promise<void> {
    open.delete(this);
    const released = this.release(status);
    this.#queue = released.catch(() => {}).then(() => (this.#isClosed = true));
    await this.#queue;
    if (this.failure && this.#isLeased) await this.store.renew(this.threadId, this.#holder, 0).catch(() => {});
  }

  /** Resolves when the writes asked for so far are over, whether or not they worked. */
  async settled(): Promise<void> {
    await this.#queue;
  }

  async poll(): Promise<void> {
    if (this.position === 0) return;
    // A heartbeat that the store fails is not fatal: the next append finds out what it missed.
    if (this.#isLeased && !this.#isPolling) {
      this.#isPolling = true;
      await this.store.renew(this.threadId, this.#holder, LEASE_MS).catch(() => {});
      this.#isPolling = false;
    }
    // Polls share a read that has yet to start, or they would pile up ahead of appends while the store is slow.
    this.#nextRead ??= this.#inTurn(async () => {
      this.#nextRead = undefined;
      const stored = await this.store.read(this.threadId, this.position).catch(() => null);
      if (stored !== null) this.#catchUp(stored?.entries);
    }).catch(() => {});
    await this.#nextRead;
  }

  #inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    const turn = this.#queue.then(() => {
      if (this.failure) throw this.failure;
      if (this.#isClosed) throw new RunFailure('closed', 'The run has ended.');
      return work();
    });
    this.#queue = turn.catch(this.#fail);
    return turn;
  }

  #fail = (error: unknown): void => {
    if (this.failure || this.#isClosed) return;
    this.failure = error;
    this.#listener.onJournalError(error);
  };

  #catchUp(entries: Entry[] | undefined): void {
    if (!entries) throw new RunFailure('deleted', `Thread "${this.threadId}" was deleted while it ran.`);
    if (entries.some((entry) => !entry.guest)) {
      throw new RunFailure(
        'takenOver',
        `Thread "${this.threadId}" was taken over elsewhere. Read it to see how that ends.`,
      );
    }
    this.position += entries.length;
    if (entries.length > 0) this.#listener.onGuestFacts(factsOf(this.threadId, entries));
  }

  async #append(status: ThreadStatus, intent?: Fact, claim?: KeyRecord, leaseMs = LEASE_MS): Promise<boolean> {
    const { store, threadId } = this;
    const [facts, at, settle] = [this.#facts.splice(0), this.#at.splice(0), this.#settle.splice(0)];
    const durable = this.#durable || intent !== undefined || leaseMs === 0;
    this.#durable = false;
    const entry: Entry = intent
      ? { format: FORMAT, facts: [...facts, intent], at: [...at, Date.now()] }
      : { format: FORMAT, facts, at };
    const driver = { holder: this.#holder, leaseMs, status, owner: this.owner };
    for (;;) {
      const append = { position: this.position, entry, driver, settle, claim, durable };
      const outcome = await store.append(threadId, append).catch(storeFailed);
      if (outcome === 'stored') break;
      if (outcome === 'claimed') {
        this.#facts.unshift(...facts);
        this.#at.unshift(...at);
        this.#settle.unshift(...settle);
        return false;
      }
      const stored = await store.read(threadId, this.position).catch(storeFailed);
      // With a conflict and nothing new, the thread is not the one that we opened.
      this.#catchUp(stored?.entries.length ? stored.entries : undefined);
    }
    this.position++;
    this.hasWritten = true;
    this.#isLeased = leaseMs > 0;
    this.#listener.onStored();
    return true;
  }
}
