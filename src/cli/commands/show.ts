import type { Call, Content, Message } from '../../index.ts';
import { type JournalLine, readJournal } from '../../thread-state.ts';
import { visible, visibleJson } from '../../visible.ts';
import { findThread, storeOf } from '../choose-store.ts';
import { EXIT } from '../exit.ts';
import type { OutputFlags, StoreFlags } from '../flags.ts';
import { describeRequest } from '../requests.ts';
import { excerpt, printAnswer, timestamp } from '../terminal.ts';

const RESULT_CHARS = 200;

type Decision = { ref: string; verdict: 'approved' | 'answered' | 'denied' | 'resolved'; by?: string; at: number };

function decisionsIn({ at, fact }: JournalLine): Decision[] {
  if ((fact.type === 'call.settled' || fact.type === 'call.reopened') && fact.by)
    return [{ ref: fact.ref, verdict: 'resolved', by: fact.by, at }];
  if (fact.type !== 'call.answered') return [];
  const { approved, value, by, at: when = at } = fact.answer;
  const verdict = approved ? (value === undefined ? 'approved' : 'answered') : 'denied';
  return [{ ref: fact.ref, verdict, by, at: when }];
}

/** Every line of a text is marked, so that none can pose as a call or a decision. */
function speech(speaker: string, content: Content): string {
  const text =
    typeof content === 'string'
      ? content
      : content.map((part) => (part.type === 'text' ? part.text : '[image]')).join('\n');
  return `${speaker}: ${text.replaceAll('\n', '\n  | ')}`;
}

function describeCall({ name, args, result }: Call, decisions: Decision[] = []): string[] {
  return [
    `call: ${visible(name)} ${visibleJson(args)}`,
    ...decisions.map(({ verdict, by, at }) => `  ${verdict}${by ? ` by ${visible(by)}` : ''} at ${timestamp(at)}`),
    `  ${result.status}: ${excerpt(result.text, RESULT_CHARS)}`,
  ];
}

function describeMessage(message: Message, decisions: Map<string, Decision[]>): string[] {
  if (message.role === 'user') return [speech(message.note ? 'note' : 'user', message.content)];
  const calls = message.calls.flatMap((call) => describeCall(call, decisions.get(call.ref)));
  return message.text ? [speech('agent', message.text), ...calls] : calls;
}

export default async function show(threadId: string, flags: StoreFlags & OutputFlags): Promise<number> {
  const chosen = await storeOf(flags);
  const state = await findThread(chosen, threadId);
  const decisions = (await readJournal(chosen.store, threadId)).flatMap(decisionsIn);
  if (flags.json) {
    printAnswer(JSON.stringify({ ...state, decisions }, null, 2));
    return EXIT.done;
  }
  const { status, reason, error, owner, messages, inbox, pending, unknown } = state;
  const byCall = Map.groupBy(decisions, ({ ref }) => ref);
  const requests = new Map([...unknown, ...pending].map((request) => [request.id, request]));
  const why = reason ?? error?.message;
  const lines = [
    `thread: ${visible(threadId)}`,
    `status: ${status}${why ? ` (${visible(why)})` : ''}`,
    ...(owner === null ? [] : [`owner: ${visible(owner)}`]),
    '',
    ...messages.flatMap((message) => describeMessage(message, byCall)),
    ...inbox.map((content) => speech('user (unread)', content)),
    ...requests.values().map((request) => `\nrequest: ${request.id}\n${describeRequest(request)}`),
  ];
  printAnswer(lines.join('\n'));
  return EXIT.done;
}
