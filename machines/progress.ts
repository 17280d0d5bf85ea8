import { sameJson } from './equal.ts';
import type { Message } from './messages.ts';
import { callsOf, type OpenCall, type Thread } from './thread.ts';

/** How many messages back a repeat is looked for, which keeps a step's cost flat. */
const MEMORY = 100;

/** A run may fail this many steps more than it may repeat itself, since mending a call takes tries. */
const FAILING_GRACE = 2;

function wasSeen({ name, args, result }: OpenCall, messages: Message[], from: number): boolean {
  for (let at = messages.length - 1; at >= Math.max(from, messages.length - MEMORY); at--) {
    const message = messages[at];
    if (message?.role !== 'assistant') continue;
    for (const old of message.calls) {
      if (old.result.text !== result?.text || old.name !== name) continue;
      if (sameJson(old.args, args) && sameJson(old.result.images, result.images)) return true;
    }
  }
  return false;
}

/** The counts once the open step has closed. */
export function progressAfter(thread: Thread, rejected: boolean): Thread['progress'] {
  const { messages, progress } = thread;
  const calls = callsOf(thread);
  if (calls.length === 0) return rejected ? { ...progress, failing: progress.failing + 1 } : progress;
  const fresh = calls.filter((call) => call.polls || !wasSeen(call, messages, progress.from));
  const changedTheWorld = fresh.some((call) => call.effect === 'write' && call.result?.status === 'ok');
  return {
    from: changedTheWorld ? messages.length : progress.from,
    stale: fresh.length > 0 ? 0 : progress.stale + 1,
    failing: calls.some((call) => call.result?.status === 'ok') ? 0 : progress.failing + 1,
  };
}

/** How many more steps without progress end the run. */
export const patience = ({ stale, failing }: Thread['progress'], limit: number): number =>
  Math.min(limit - stale, limit + FAILING_GRACE - failing);
