// What the model is sent of a compacted history. The history itself stays whole.
import type { AssistantMessage, Call, Message } from './messages.ts';
import type { Compaction, Thread } from './thread.ts';
import { clip, tokensIn, tokensOf } from './tokens.ts';

/** The parts of a view, as shares of the room that it has. */
export const SHARE = { said: 0.25, summary: 0.1, writes: 0.1, recent: 0.25 };
const STUB_TOKENS = 20;

function clipCall(call: Call, tokens: number, clipsArgs: boolean): Call {
  const { status, text, images } = call.result;
  const notice = `… [Left out to save room. The call's ref is ${call.ref}.]`;
  // That an outcome is unknown is said first, and must stay.
  const kept = clip(text, status === 'unknown' ? Math.max(tokens, 40) : tokens, notice);
  const result = { status, text: images && kept === text ? text + notice : kept };
  const json = clipsArgs ? JSON.stringify(call.args) : '';
  return { ...call, result, args: clip(json, tokens) === json ? call.args : { shortened: clip(json, tokens) } };
}

const withoutResults = (message: AssistantMessage): Message => ({
  ...message,
  calls: message.calls.map((call) => clipCall(call, STUB_TOKENS, false)),
});

function fitted(message: AssistantMessage, room: number): Message {
  if (tokensOf([message]) <= room) return message;
  const each = Math.floor(room / (1.5 * message.calls.length + 1));
  return { ...message, text: clip(message.text, each), calls: message.calls.map((call) => clipCall(call, each, true)) };
}

/** The user's own words. The first and the last always stay, and of the others the newest that fit. */
function said(all: Message[], room: number): Message[] {
  let left = room - tokensOf(all.slice(0, 1));
  const isKept = (message: Message, age: number): boolean => {
    left -= tokensOf([message]);
    return left >= 0 || age === 0;
  };
  return [...all.slice(0, 1), ...all.slice(1).reverse().filter(isKept).reverse()];
}

/** Every write: unknown ones and the newest one by one, and the rest as counts. */
function writes(calls: Call[], room: number): string[] {
  const [lines, counts] = [[] as string[], new Map<string, number>()];
  let left = room;
  for (const { name, args, result } of calls.reverse()) {
    const isListed = left > 0 || (result.status === 'unknown' && left > -room);
    const kind = `${name}: ${result.status}`;
    if (isListed)
      left -= tokensIn(lines[lines.push(`${name} ${clip(JSON.stringify(args), 40)}: ${result.status}`) - 1] ?? '');
    else counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  return [...[...counts].map(([kind, count]) => `${count} earlier calls of ${kind}`), ...lines.reverse()];
}

const outlastsSummary = (message: Message): boolean =>
  message.role === 'user' ? !message.note : message.calls.some((call) => call.wrote);

// Kept with the last message that was searched, so that a long history is searched once. A late result moves no place.
const searched = new WeakMap<Message, { length: number; places: number[] }>();

/** Of the first `length` messages, the user's own and those with writes. */
function lasting(messages: Message[], length: number): Message[] {
  const searchedTo = (end: number) => searched.get(messages[end - 1] as Message);
  let from = length;
  while (from > 0 && searchedTo(from)?.length !== from) from--;
  const places = [...(searchedTo(from)?.places ?? [])];
  if (from > 0) searched.delete(messages[from - 1] as Message);
  for (let at = from; at < length; at++) if (outlastsSummary(messages[at] as Message)) places.push(at);
  searched.set(messages[length - 1] as Message, { length, places });
  return places.map((at) => messages[at] as Message);
}

function compacted(messages: Message[], { summarised, trimmed, length, summary, room }: Compaction): Message[] {
  const rest = messages.slice(summarised, length).map((message, at) => {
    if (message.role === 'user') return message;
    return summarised + at < trimmed ? withoutResults(message) : fitted(message, room * SHARE.recent);
  });
  if (summarised === 0) return rest;
  const old = lasting(messages, summarised);
  const words = old.filter(({ role }) => role === 'user');
  const wrote = old.flatMap((message) => (message.role === 'user' ? [] : message.calls.filter((call) => call.wrote)));
  const made = writes(wrote, room * SHARE.writes);
  const content = [
    `Earlier steps were left out to save room. This is your own summary of them, not the user's words:\n${summary}`,
    ...(made.length > 0 ? [`These writes were already made. Do not repeat them:\n${made.join('\n')}`] : []),
  ].join('\n\n');
  return [...said(words, room * SHARE.said), { role: 'user', content, note: true }, ...rest];
}

// Made once for each compaction, so that a provider sees the same messages again and can cache them.
const made = new WeakMap<Compaction, Message[]>();

export function viewOf({ messages, compaction }: Pick<Thread, 'messages' | 'compaction'>): Message[] {
  if (!compaction) return messages;
  if (!made.has(compaction)) made.set(compaction, compacted(messages, compaction));
  return (made.get(compaction) as Message[]).concat(messages.slice(compaction.length));
}
