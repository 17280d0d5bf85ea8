import { type ActionFunction, type AnyActorRef, assign, enqueueActions } from 'xstate';
import { nextCall, refusalOf } from './calls.ts';
import { roomAfterRefusal } from './compaction.ts';
import type { Context, EventOf, MachineEvent, Settings, UserEvent } from './events.ts';
import { apply, type Fact } from './facts.ts';
import { limitReached, type Moment, reportedCall, unsearchedDoubt } from './guards.ts';
import { abandoned, type Decision, decided, doubtOf, ended, NEW_MESSAGE, settled, withdrawn } from './outcomes.ts';
import { callsOf, type Ending, NEW_THREAD, type StopReason, type Thread, type Verdict } from './thread.ts';

type Action<Params = undefined> = ActionFunction<
  Context,
  MachineEvent,
  MachineEvent,
  Params,
  never,
  never,
  never,
  never,
  never
>;
type Script<Type extends MachineEvent['type'], Params> = (
  moment: { context: Context; event: EventOf<Type>; self: AnyActorRef },
  params: Params,
) => { facts?: Fact[]; from?: Partial<Context>; set?: Partial<Context>; effect?: { type: string; params: object } };

/** What the `publish` effect is given: new facts, and the thread that they were added to. */
export type Published = { facts: Fact[]; before: Thread };

/** An action that adds facts to the thread and publishes them. `from` changes the context before, and `set` after. */
function act<Type extends MachineEvent['type'], Params = undefined>(script: Script<Type, Params>): Action<Params> {
  return enqueueActions(({ context, event, self, enqueue }, params) => {
    const {
      facts = [],
      from,
      set,
      effect,
    } = script({ context, event: event as EventOf<Type>, self }, params as Params);
    if (facts.length === 0 && !from && !set) return;
    const before = from ? { ...context, ...from } : context;
    const after = apply(before, facts);
    enqueue.assign(() => (set ? { ...after, ...set } : after));
    if (facts.length > 0) enqueue({ type: 'publish', params: { facts, before } } as never);
    if (effect) enqueue(effect as never);
  }) as Action<Params>;
}

const record = <Type extends MachineEvent['type'], Params = undefined>(
  factsOf: (moment: Parameters<Script<Type, Params>>[0], params: Params) => Fact[],
): Action<Params> => act<Type, Params>((moment, params) => ({ facts: factsOf(moment, params) }));

const FRESH = {
  model: 0,
  failures: 0,
  failure: null,
  overhead: null,
  learntRoom: null,
  searched: [],
  searching: null,
  deferred: [],
};

export const BLANK_CONTEXT: Context = {
  ...NEW_THREAD,
  ...FRESH,
  threadId: '',
  settings: {
    maxSteps: 1,
    maxToolCalls: 1,
    noProgress: 1,
    maxTokens: null,
    maxCost: null,
    timeoutMs: null,
    wrapUp: false,
    windows: [null],
    overhead: 0,
  },
};

/** A stored or new thread, and the facts that start this run of it. */
export type Opening = { threadId: string; settings: Settings; thread: Thread; facts: Fact[] };

/** Makes the `begin` action, which turns a machine's input into its first context. */
export const beginWith = <Input>(prepare: (input: Input, self: AnyActorRef) => Opening): Action =>
  act(({ event, self }) => {
    const { thread, facts, threadId, settings } = prepare((event as unknown as { input: Input }).input, self);
    return { from: { ...thread, threadId, settings }, facts };
  });

function checked(ref: string, verdict: Verdict, overLimit: boolean): Fact {
  if (!overLimit) return { type: 'call.checked', ref, verdict };
  const result = { status: 'skipped', text: 'Not run: the limit on tool calls was reached.' } as const;
  return { type: 'call.checked', ref, verdict: { effect: verdict.effect, result } };
}

/** A reply that is cut short by a limit still ends as that limit says. */
const ending = ({ wrappingUp }: Context, otherwise: Ending): Ending =>
  wrappingUp ? { status: 'stopped', reason: wrappingUp } : otherwise;

const note = (text: string): Fact => ({ type: 'note.added', text });

/** Makes the actions that cut a run short. `unstartedOf` is asked as they run, since an event may have waited its turn. */
export const endWith = (unstartedOf?: (self: AnyActorRef) => Iterable<string> | undefined) => ({
  stop: record<'user.cancelled', { reason: StopReason }>(({ context, event, self }, { reason }) =>
    ended(context, { status: 'stopped', reason }, unstartedOf?.(self) ?? event.unstarted),
  ),
  fail: record<'backoff.ended' | 'run.broke'>(({ context, event, self }) => {
    if (event.type === 'run.broke')
      return ended(context, { status: 'failed', error: event.error }, unstartedOf?.(self));
    const { code = 'model', message = 'The model failed.' } = context.failure ?? {};
    return ended(context, ending(context, { status: 'failed', error: { code, message } }));
  }),
});

export const actions = {
  begin: beginWith<Opening>((opening) => opening),

  receive: record<'user.wrote'>(({ context, event }) => {
    const id = event.id ?? `${context.run.id}-${context.messages.length}-${context.inbox.length}`;
    return [{ type: 'message.received', id, content: event.content }, ...withdrawn(context)];
  }),
  readInbox: record(({ context: { inbox } }) =>
    inbox.length > 0 ? [{ type: 'inbox.read', ids: inbox.map(({ id }) => id) }] : [],
  ),
  addReply: act<'model.replied'>(({ event: { overhead = null, ...fact } }) => ({
    facts: [fact],
    set: { failures: 0, failure: null, overhead },
  })),
  addFailure: act<'model.failed'>(({ context, event: { failure, ...fact } }) => ({
    facts: [{ ...fact, error: { code: failure.code, message: failure.message } }],
    set: { failure, failures: context.failures + 1 },
  })),
  fallBack: act(({ context }) => ({ set: { model: context.model + 1, failures: 0, learntRoom: null } })),
  learnRoom: act(({ context }) => ({ set: { learntRoom: roomAfterRefusal(context) } })),
  addCompaction: record<'history.compacted'>(({ event }) => [event]),

  addEarlyCall: record<'call.streamed'>(({ context, event: { call, verdict } }) => {
    const overLimit = context.spent.calls + callsOf(context).length >= context.settings.maxToolCalls;
    return [{ type: 'call.streamed', call }, checked(call.ref, verdict, overLimit)];
  }),
  addVerdicts: record<'reply.checked'>(({ context, event: { verdicts } }) => {
    const calls = callsOf(context);
    const room = context.settings.maxToolCalls - (context.spent.calls - calls.length);
    return calls.flatMap(({ ref, status }, index) => {
      const verdict = verdicts[ref];
      return verdict && status === 'new' ? [checked(ref, verdict, index >= room)] : [];
    });
  }),
  decide: record<Decision['type']>(({ context, event }) => decided(context, event)),

  // The effect publishes `call.started` itself, once the call is permitted and its key is claimed.
  startCall: act(({ context }) => {
    const call = nextCall(context);
    if (!call) return {};
    const attempt = call.attempt + 1;
    const { step } = apply(context, [{ type: 'call.started', ref: call.ref, attempt }]);
    return { set: { step }, effect: { type: 'runCall', params: { ...call, attempt } } };
  }),
  refuseCall: record(({ context }) => {
    const call = nextCall(context);
    const refusal = call && refusalOf(context, call);
    return call && refusal ? settled(call, refusal) : [];
  }),
  retryCall: record<'call.settled'>(({ event }) => [{ type: 'call.reopened', ref: event.ref, failed: true }]),
  settleCall: record<'call.settled'>((moment) => {
    const call = reportedCall(moment);
    return call ? settled(call, moment.event.result) : [];
  }),
  chargeCall: record<'call.charged'>(({ event }) => [event]),
  deferCall: record<'call.deferred'>((moment) => {
    const call = reportedCall(moment);
    if (!call) return [];
    const { ref, verdict, keyHolder } = moment.event;
    const fact: Fact = { type: 'call.checked', ref, verdict };
    if (keyHolder === undefined) return [fact];
    return [fact, { type: 'doubt.raised', doubt: { ...doubtOf(call), ref: keyHolder, attempt: 0 } }];
  }),
  search: act(({ context }) => {
    const doubt = unsearchedDoubt(context);
    if (!doubt) return {};
    const set = { searching: doubt.ref, searched: [...context.searched, doubt.id] };
    return { set, effect: { type: 'findOutcome', params: doubt } };
  }),
  endSearch: act<'doubt.searched'>(({ event: { ref, result } }) => ({
    facts: result ? [{ type: 'call.settled', ref, result }] : [],
    set: { searching: null },
  })),

  closeStep: record(({ context }) => abandoned(context, NEW_MESSAGE)),
  rejectOutput: record<'reply.checked'>(({ event: { problem } }) =>
    problem === undefined ? [] : [{ type: 'step.closed', rejected: true }, note(problem)],
  ),
  warn: record(() => [
    note('Your last calls made no progress. Try something else or answer with what you have, or the run will stop.'),
  ]),
  askToWrapUp: record((moment: Moment) => [
    { type: 'wrapUp.started', reason: limitReached(moment) ?? 'maxSteps' },
    note('The run has reached its limit. Call no more tools: say what you found and what is left undone.'),
  ]),
  countTime: record<'clock.ticked'>(({ event }) => [{ type: 'time.spent', ms: event.ms }]),

  answer: record<'reply.checked'>(({ context, event: { output } }) =>
    ended(context, ending(context, output === undefined ? { status: 'done' } : { status: 'done', output })),
  ),
  ...endWith(),

  // Others have already stored these facts: a message, or a result that came late.
  absorb: act<'journal.grew'>(({ context, event }) => {
    const from = apply(context, event.facts);
    return { from, facts: from.inbox.length > context.inbox.length ? withdrawn(from) : [] };
  }),
  defer: assign(({ context, event }: Moment) => ({ deferred: [...context.deferred, event as UserEvent] })) as Action,
  replayDeferred: enqueueActions(({ context, enqueue }) => {
    for (const event of context.deferred) enqueue.raise(event);
  }) as Action,
  recall: act<'thread.recalled'>(({ event: { thread, facts, settings } }) => ({
    from: { ...thread, ...FRESH, settings },
    facts,
  })),
};
