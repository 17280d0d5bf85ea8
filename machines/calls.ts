// Which call goes next, and what it waits for.
import { sameJson } from './equal.ts';
import type { CallResult } from './messages.ts';
import { callsOf, type Doubt, type OpenCall, openDoubts, type Pending, type Thread } from './thread.ts';

export const isRunning = (call: OpenCall): boolean => call.status === 'running';
export const isAsking = (call: OpenCall): boolean => call.status === 'asking';
export const isSettled = (call: OpenCall): boolean => call.status === 'settled';

const overlaps = (call: OpenCall): boolean => call.effect === 'read' || call.parallel === true;
const isTwin = (doubt: Doubt, call: OpenCall): boolean => doubt.name === call.name && sameJson(doubt.args, call.args);

/** The call whose turn it is. Calls start in order, and a write is a barrier. */
export function nextCall(thread: Thread): OpenCall | undefined {
  if (thread.doubts.some((doubt) => doubt.halts && !doubt.found)) return undefined;
  const calls = callsOf(thread);
  const next = calls.find((call) => !isSettled(call) && !isRunning(call));
  if (next?.status !== 'ready') return undefined;
  return calls.every((call) => !isRunning(call) || (overlaps(call) && overlaps(next))) ? next : undefined;
}

/** Why a call whose turn has come will not run, if it will not. */
export function refusalOf(thread: Thread, call: OpenCall): CallResult | undefined {
  if (call.effect === 'read') return undefined;
  const calls = callsOf(thread);
  const broken = calls
    .slice(0, calls.indexOf(call))
    .find(({ effect, result }) => effect === 'write' && result && !['ok', 'duplicate'].includes(result.status));
  if (broken && !call.approval && !call.answer) {
    return { status: 'skipped', text: `Not run, because the earlier call of ${broken.name} did not succeed.` };
  }
  if (call.key !== undefined || call.effect === 'idempotent') return undefined;
  const twin = thread.doubts.find((doubt) => isTwin(doubt, call));
  if (twin?.found) {
    return { status: 'duplicate', text: `Not run again: the same call did succeed earlier, with: ${twin.found.text}` };
  }
  if (!twin || call.effect === 'write') return undefined;
  return { status: 'error', text: 'Not run: the same call was interrupted earlier and may have taken effect.' };
}

/** The unknown outcomes that a declared write must not run past. */
export function doubtsBefore(thread: Thread, call: OpenCall): Doubt[] {
  if (call.effect !== 'write') return [];
  const sameKey = ({ key }: Doubt): boolean => key === undefined || call.key === undefined || key === call.key;
  return openDoubts(thread).filter((doubt) => doubt.name === call.name && sameKey(doubt));
}

/** The unknown outcomes that keep the step from going on. */
export function blockingDoubts(thread: Thread): Doubt[] {
  if (thread.doubts.length === 0) return thread.doubts;
  const next = nextCall(thread);
  if (next) return refusalOf(thread, next) ? [] : doubtsBefore(thread, next);
  return openDoubts(thread).filter((doubt) => doubt.halts);
}

export const requestId = (call: OpenCall): string => `${call.ref}-${call.asks}`;
export const askedBy = (thread: Thread, id: string): OpenCall | undefined =>
  callsOf(thread).find((call) => isAsking(call) && requestId(call) === id);

export const toPending = ({ id, name, args }: Doubt): Pending => ({ id, kind: 'unknown', tool: name, args });

/** What the thread waits for a person to decide. */
export function pendingOf(thread: Thread): Pending[] {
  const asked = callsOf(thread).flatMap((call) => {
    if (!isAsking(call) || !call.request) return [];
    const { asker: _, ...request } = call.request;
    return [{ id: requestId(call), ...request }];
  });
  const pending = [...asked, ...blockingDoubts(thread).map(toPending)];
  // A copy, so that no caller can change the arguments that an approval is bound to.
  return pending.length > 0 ? structuredClone(pending) : pending;
}
