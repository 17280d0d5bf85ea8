import { sameJson } from '../../machines/equal.ts';
import type { Message } from '../../machines/messages.ts';
import type { ChatState } from './chat.ts';
import type { Update } from './protocol.ts';

/** The old value if it says the same, as most do after a reconnection. */
export const kept = <Value>(old: Value | undefined, now: Value): Value =>
  sameJson(old as never, now as never) ? (old as Value) : now;

function edited(old: readonly Message[], { length, edits }: NonNullable<Update['history']>): readonly Message[] {
  const messages = old.slice(0, length);
  for (const edit of edits) {
    const before = messages[edit.at];
    if ('message' in edit) messages[edit.at] = kept(before, edit.message);
    else if (before?.role === 'assistant') {
      messages[edit.at] = { ...before, calls: before.calls.with(edit.index, edit.call) };
    }
  }
  return length === old.length && edits.every(({ at }) => messages[at] === old[at]) ? old : messages;
}

export function applyUpdate(old: ChatState, { history, text, delta = '', state, standing }: Update): ChatState {
  const { status, pending, reason, error } = standing ?? old;
  return {
    messages: history ? edited(old.messages, history) : old.messages,
    text: (text ?? old.text) + delta,
    state: state ?? old.state,
    status,
    pending: kept(old.pending, pending),
    reason,
    error: kept(old.error, error),
  };
}
