import type { Store } from '../store.ts';
import { type LiveListener, LiveRuns } from './live-runs.ts';
import type { Report } from './report.ts';
import { Room } from './room.ts';

/** How often the journal is asked for what other processes have stored. */
const POLL_MS = 400;

/** The threads that requests are using. One timer serves them all, and only while there are any. */
export class Rooms {
  live: LiveRuns;
  isClosed = false;
  #rooms = new Map<string, Room>();
  #store: Store;
  #report: Report;
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(store: Store, report: Report, onStart: LiveListener['onStart']) {
    this.#store = store;
    this.#report = report;
    this.live = new LiveRuns({
      onStart,
      onLive: (threadId) => this.#rooms.get(threadId)?.changes.notify(),
      onStored: (threadId) => void this.refresh(threadId),
    });
  }

  /** Gives a room that is up to date, and stays so until `leave`. */
  async enter(threadId: string): Promise<Room> {
    const room = this.#rooms.get(threadId) ?? new Room(this.#store, threadId, this.live);
    this.#rooms.set(threadId, room);
    this.#timer ??= setInterval(() => this.#poll(), POLL_MS);
    this.#timer.unref?.();
    room.users++;
    await room.refresh().catch((error) => {
      this.leave(room);
      throw error;
    });
    return room;
  }

  /** The room stays until the next poll, since a stream often follows a command. */
  leave(room: Room): void {
    room.users--;
  }

  /** It never rejects. */
  async refresh(threadId: string): Promise<void> {
    const room = this.#rooms.get(threadId);
    const wasBroken = room?.isBroken;
    await room?.refresh().catch((error) => wasBroken || this.#report(error, threadId));
  }

  /** Ends every stream, after its last update. */
  async close(): Promise<void> {
    await Promise.all([...this.#rooms.keys()].map((threadId) => this.refresh(threadId)));
    this.isClosed = true;
    for (const room of this.#rooms.values()) room.changes.notify();
  }

  #poll(): void {
    for (const [threadId, room] of this.#rooms) {
      if (room.users === 0) this.#rooms.delete(threadId);
      else if (!this.live.all.has(threadId)) void this.refresh(threadId);
    }
    if (this.#rooms.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
