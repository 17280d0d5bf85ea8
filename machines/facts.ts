import type { CallResult, Content, Message, Usage } from './messages.ts';
import { progressAfter } from './progress.ts';
import {
  type Answer,
  type Compaction,
  callByRef,
  callsOf,
  type Doubt,
  type Ending,
  NEW_THREAD,
  type NewCall,
  NO_USAGE,
  type OpenCall,
  type ReplyText,
  type RunError,
  type StopReason,
  type Thread,
  toMessage,
  type Verdict,
} from './thread.ts';

/** What happened, in words that outlive any one chart. Journals store these, so a change needs a new format. */
export type Fact = { note?: string } & (
  | { type: 'thread.opened'; seed: Partial<Thread> }
  | { type: 'run.started'; id: string; hasContext: boolean }
  | { type: 'run.resumed' }
  | { type: 'run.ended'; ending: Ending }
  | { type: 'cancel.requested' }
  | { type: 'wrapUp.started'; reason: StopReason }
  | { type: 'time.spent'; ms: number }
  | { type: 'message.received'; id: string; content: Content }
  | { type: 'inbox.read'; ids: string[] }
  | { type: 'note.added'; text: string }
  | { type: 'model.replied'; reply: ReplyText; calls: NewCall[]; usage: Usage }
  | { type: 'model.failed'; error: RunError; usage?: Usage; text?: string }
  | { type: 'history.compacted'; compaction: Compaction; usage: Usage }
  | { type: 'call.streamed'; call: NewCall }
  | { type: 'call.checked'; ref: string; verdict: Verdict }
  | { type: 'call.answered'; ref: string; answer: Answer }
  | { type: 'call.started'; ref: string; attempt: number }
  | { type: 'call.reopened'; ref: string; failed?: true; by?: string }
  | { type: 'call.settled'; ref: string; result: CallResult; attempt?: number; by?: string }
  | { type: 'call.charged'; ref: string; total: Usage }
  | { type: 'doubt.raised'; doubt: Doubt }
  | { type: 'step.closed'; rejected?: true }
);

type FactOf<Type extends Fact['type']> = Extract<Fact, { type: Type }>;
type Change = Partial<Thread> | undefined;
/** Gives the history with these messages added. */
type Grow = (added: Message[]) => Message[];

const open = (call: NewCall): OpenCall => ({
  status: 'new',
  effect: 'unmarked',
  attempt: 0,
  asks: 0,
  failures: 0,
  ...call,
});

function changeCall({ step }: Thread, ref: string, change: (call: OpenCall) => OpenCall): Change {
  if (!step) return undefined;
  return { step: { reply: step.reply, calls: step.calls.map((call) => (call.ref === ref ? change(call) : call)) } };
}

function charge({ run, spent }: Thread, used: Usage): Pick<Thread, 'run' | 'spent'> {
  const usage: Usage = {
    inputTokens: run.usage.inputTokens + used.inputTokens,
    outputTokens: run.usage.outputTokens + used.outputTokens,
    cachedTokens: run.usage.cachedTokens + used.cachedTokens,
    cacheWriteTokens: run.usage.cacheWriteTokens + used.cacheWriteTokens,
    reasoningTokens: run.usage.reasoningTokens + used.reasoningTokens,
    cost: run.usage.cost + used.cost,
  };
  const tokens = spent.tokens + used.inputTokens + used.outputTokens;
  return { run: { ...run, usage }, spent: { ...spent, tokens, cost: spent.cost + used.cost } };
}

/** A call reports its running total, so that a report that is repeated after a crash counts once. */
function chargeCall(thread: Thread, { ref, total }: FactOf<'call.charged'>): Change {
  const before = callByRef(thread, ref)?.charged ?? NO_USAGE;
  const more = Object.entries(before).map(([name, count]) => [name, total[name as keyof Usage] - count]);
  return {
    ...charge(thread, Object.fromEntries(more)),
    ...changeCall(thread, ref, (call) => ({ ...call, charged: total })),
  };
}

function readInbox({ inbox, messages }: Thread, { ids }: FactOf<'inbox.read'>, grow: Grow): Change {
  const read = ids.flatMap((id) => inbox.filter((mail) => mail.id === id));
  return {
    inbox: inbox.filter((mail) => !ids.includes(mail.id)),
    spent: NEW_THREAD.spent,
    progress: { from: messages.length, stale: 0, failing: 0 },
    messages: grow(read.map(({ content }) => ({ role: 'user', content }))),
    wrappingUp: null,
  };
}

function addReply(thread: Thread, { reply, calls, usage }: FactOf<'model.replied'>): Change {
  const { run, spent } = charge(thread, usage);
  return {
    step: { reply, calls: calls.map((call) => callByRef(thread, call.ref) ?? open(call)) },
    run: { ...run, text: reply.text, steps: run.steps + 1 },
    spent: { ...spent, steps: spent.steps + 1, calls: spent.calls + calls.length },
  };
}

function answerCall(call: OpenCall, answer: Answer): OpenCall {
  const { request, ...rest } = call;
  if (request?.asker) return { ...rest, status: 'ready', answer: { ...answer, state: request.asker.state } };
  const { approved, args, reason: _reason, value: _value, retry: _retry, ...approval } = answer;
  if (!approved) return rest;
  if (!args) return { ...rest, status: 'ready', approval };
  // Edited arguments may have another business key.
  const { key: _key, ...edited } = rest;
  return { ...edited, status: 'ready', approval, args };
}

function settle(thread: Thread, { ref, result, attempt }: FactOf<'call.settled'>): Change {
  const call = callByRef(thread, ref);
  const doubt = thread.doubts.find((candidate) => candidate.ref === ref);
  const succeeded = result.status === 'ok';
  // A success is news whenever it arrives. An old attempt's failure says nothing of the newest.
  if (!succeeded && attempt !== undefined && attempt < ((call ?? doubt)?.attempt ?? 0)) return undefined;
  const replaces = (old?: CallResult): boolean => !old || old.status === 'unknown' || succeeded;
  const change = call
    ? changeCall(thread, ref, () => (replaces(call.result) ? { ...call, status: 'settled', result } : call))
    : {
        messages: thread.messages.map((message) => withResult(message, ref, result, replaces)),
        // A copy, since its view is cached.
        compaction: thread.compaction && { ...thread.compaction },
      };
  if (!doubt || doubt.found || result.status === 'unknown') return change;
  const others = thread.doubts.filter((other) => other !== doubt);
  return { ...change, doubts: succeeded ? [...others, { ...doubt, found: result }] : others };
}

function withResult(
  message: Message,
  ref: string,
  result: CallResult,
  replaces: (old: CallResult) => boolean,
): Message {
  if (message.role === 'user' || !message.calls.some((call) => call.ref === ref && replaces(call.result))) {
    return message;
  }
  return { ...message, calls: message.calls.map((call) => (call.ref === ref ? { ...call, result } : call)) };
}

function raiseDoubt(thread: Thread, { doubt }: FactOf<'doubt.raised'>): Change {
  // A late result can reach the journal before the doubt that it settles.
  if ((callByRef(thread, doubt.ref)?.result?.status ?? 'unknown') !== 'unknown') return undefined;
  return { doubts: [...thread.doubts.filter(({ ref }) => ref !== doubt.ref), doubt] };
}

function closeStep(thread: Thread, { rejected }: FactOf<'step.closed'>, grow: Grow): Change {
  if (!thread.step?.reply) return { step: null };
  return {
    step: null,
    progress: progressAfter(thread, rejected === true),
    messages: grow([toMessage(thread.step.reply, thread.step.calls)]),
    doubts: thread.doubts.filter((doubt) => !doubt.found).map(({ halts: _, ...doubt }) => doubt),
  };
}

const CHANGES: { [Type in Fact['type']]: (thread: Thread, fact: FactOf<Type>, grow: Grow) => Change } = {
  'thread.opened': (_, { seed }) => seed,
  'run.started': (_, { id, hasContext }) => ({ run: { ...NEW_THREAD.run, id, hasContext }, ending: null }),
  'run.resumed': () => ({ ending: null }),
  'run.ended': (_, { ending }) => ({ ending, wrappingUp: null }),
  'cancel.requested': () => undefined,
  'wrapUp.started': (_, { reason }) => ({ wrappingUp: reason }),
  'time.spent': ({ spent }, { ms }) => ({ spent: { ...spent, ms: spent.ms + ms } }),
  'message.received': ({ inbox }, { id, content }) => ({ inbox: [...inbox, { id, content }] }),
  'inbox.read': readInbox,
  'note.added': (_, { text }, grow) => ({ messages: grow([{ role: 'user', content: text, note: true }]) }),
  'model.replied': addReply,
  'model.failed': (thread, { usage, text }) => {
    const { run, spent } = usage ? charge(thread, usage) : thread;
    return { step: null, run: text === undefined ? run : { ...run, text }, spent };
  },
  'history.compacted': (thread, { compaction, usage }) => ({
    ...charge(thread, usage),
    compaction,
    // The model may need to read again what it has lost.
    progress: { ...thread.progress, from: thread.messages.length },
  }),
  'call.streamed': (thread, { call }) => ({ step: { reply: null, calls: [...callsOf(thread), open(call)] } }),
  'call.checked': (thread, { ref, verdict }) =>
    changeCall(thread, ref, ({ version: _, ...call }) => ({
      ...call,
      ...verdict,
      status: verdict.result ? 'settled' : verdict.request ? 'asking' : 'ready',
      asks: call.asks + (verdict.request ? 1 : 0),
    })),
  'call.answered': (thread, { ref, answer }) => changeCall(thread, ref, (call) => answerCall(call, answer)),
  'call.started': (thread, { ref, attempt }) =>
    changeCall(thread, ref, (call) => (call.result ? call : { ...call, status: 'running', attempt })),
  'call.reopened': (thread, { ref, failed }) => ({
    ...changeCall(thread, ref, (call) => {
      const { result, ...rest } = call;
      return result?.status === 'ok' ? call : { ...rest, status: 'ready', failures: call.failures + (failed ? 1 : 0) };
    }),
    doubts: thread.doubts.filter((doubt) => doubt.ref !== ref || doubt.found),
  }),
  'call.settled': settle,
  'call.charged': chargeCall,
  'doubt.raised': raiseDoubt,
  'step.closed': closeStep,
};

export const isFact = (value: unknown): value is Fact => Object.hasOwn(CHANGES, (value as Fact | null)?.type ?? '');

/** The thread after the facts. A live run and the replay of a journal both come through here. */
export function apply<State extends Thread>(thread: State, facts: readonly Fact[]): State {
  if (facts.length === 0) return thread;
  const next = { ...thread };
  // The history is copied once and then grows in place, which keeps a long replay linear.
  let copy: Message[] | undefined;
  const grow: Grow = (added) => {
    if (copy === next.messages) copy.push(...added);
    else copy = next.messages.concat(added);
    return copy;
  };
  for (const fact of facts) {
    Object.assign(next, CHANGES[fact.type](next, fact as never, grow));
    if (fact.note) next.run = { ...next.run, note: fact.note };
  }
  return next;
}
