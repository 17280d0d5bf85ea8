import { KEEP_ALIVE_MS } from '../client/protocol.ts';
import type { Tally } from './quotas.ts';
import type { Room } from './room.ts';
import type { Rooms } from './rooms.ts';

/** Gives the events that one client lacks. `isLast` says that the stream is being cut short. */
export type Teller = (room: Room, isLast: boolean) => { events: object[]; isOver?: boolean };

type Following = { rooms: Rooms; streams: Tally; threadId: string; owner: string; signal: AbortSignal };

const encoder = new TextEncoder();
const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store, no-transform',
  'x-accel-buffering': 'no',
};

/** Server-sent events that are made only as the client reads, so one that stops reading makes nothing pile up. */
export function eventStream({ rooms, streams, threadId, owner, signal }: Following, tell: Teller): Response {
  let entered: Promise<Room> | undefined;
  let uncount: (() => void) | undefined;
  let isEnded = false;

  function end(): void {
    if (isEnded) return;
    isEnded = true;
    signal.removeEventListener('abort', end);
    uncount?.();
    const leave = (room: Room): void => {
      rooms.leave(room);
      room.changes.notify();
    };
    entered?.then(leave, () => {});
  }

  // A response that nobody reads must hold nothing, so this waits for the first read.
  function enter(): Promise<Room> {
    uncount = streams.add(owner);
    signal.addEventListener('abort', end);
    return rooms.enter(threadId);
  }

  async function next(): Promise<string | undefined> {
    if (isEnded || signal.aborted) return undefined;
    entered ??= enter();
    const room = await entered.catch(() => undefined);
    const quietUntil = performance.now() + KEEP_ALIVE_MS;
    while (!isEnded && room?.admits(owner)) {
      const { count } = room.changes;
      const isLast = rooms.isClosed || room.isBroken;
      const { events, isOver } = tell(room, isLast);
      if (isOver || isLast) end();
      if (events.length > 0) return events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
      if (performance.now() >= quietUntil) return ':\n\n';
      if (!isEnded) await room.changes.since(count, quietUntil - performance.now());
    }
    return undefined;
  }

  let isCancelled = false;
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const text = await next();
        if (isCancelled) return;
        if (text !== undefined) return controller.enqueue(encoder.encode(text));
        end();
        controller.close();
      },
      cancel() {
        isCancelled = true;
        end();
      },
    },
    { highWaterMark: 0 },
  );
  return new Response(body, { headers: HEADERS });
}
