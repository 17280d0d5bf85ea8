import { sameJson } from '../../machines/equal.ts';
import type { Message } from '../../machines/messages.ts';
import type { Edit, Update } from '../client/protocol.ts';
import type { Teller } from './event-stream.ts';
import type { Draft } from './live-runs.ts';
import type { View } from './view.ts';

function editsOf(at: number, old: Message | undefined, message: Message): Edit[] {
  if (old === message) return [];
  const isSameReply = old?.role === 'assistant' && message.role === 'assistant' && old.text === message.text;
  if (!isSameReply || old.calls.length !== message.calls.length) return sameJson(old, message) ? [] : [{ at, message }];
  return message.calls.flatMap((call, index) => (sameJson(old.calls[index], call) ? [] : [{ at, index, call }]));
}

/** Tells one client of `agentchart/client` everything, and from then on what changes. */
export function tellUpdates(): Teller {
  let told: { view?: View; state?: string; draft?: Draft; length: number } = { length: 0 };
  return ({ view, state, draft }) => {
    const update: Update = {};
    const text = draft?.text ?? '';
    if (view !== told.view) {
      const [{ history }, before] = [view, told.view?.history];
      const start = history.sharedWith(before);
      const old = before?.from(start) ?? [];
      const edits = history.from(start).flatMap((message, at) => editsOf(start + at, old[at], message));
      if (edits.length > 0 || history.length !== before?.length) update.history = { length: history.length, edits };
      if (!sameJson(view.standing, told.view?.standing)) update.standing = view.standing;
    }
    if (state !== told.state) update.state = state;
    if (!told.view || (draft !== told.draft && told.length > 0)) update.text = text;
    else if (text.length > told.length) update.delta = text.slice(told.length);
    told = { view, state, draft, length: text.length };
    return { events: Object.keys(update).length > 0 ? [update] : [] };
  };
}
