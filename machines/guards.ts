import { blockingDoubts, doubtsBefore, isAsking, isRunning, isSettled, nextCall, refusalOf } from './calls.ts';
import { isNearlyFull, planOf, roomAfterRefusal } from './compaction.ts';
import type { Context, EventOf, MachineEvent } from './events.ts';
import { patience } from './progress.ts';
import { callByRef, callsOf, type Doubt, type OpenCall, type StopReason } from './thread.ts';

export type Moment = { context: Context; event: MachineEvent };

/** How often a failed request is tried again on one model. */
const MAX_RETRIES = 4;
/** A provider that asks for a longer wait is given up on. */
const MAX_RETRY_AFTER_MS = 60_000;

const reached = (spent: number, limit: number | null): boolean => limit !== null && spent >= limit;
const isIdle = (context: Context): boolean => context.searching === null && !callsOf(context).some(isRunning);
const turn = (context: Context): OpenCall | undefined => (context.searching === null ? nextCall(context) : undefined);

/** The call that an effect reports on, unless that attempt is over. */
export function reportedCall({ context, event }: Moment): OpenCall | undefined {
  const { ref, attempt } = event as EventOf<'call.settled' | 'call.deferred'>;
  const call = callByRef(context, ref);
  return call && isRunning(call) && call.attempt === attempt ? call : undefined;
}

export const unsearchedDoubt = ({ doubts, searched }: Context): Doubt | undefined =>
  doubts.find((doubt) => doubt.findable && !doubt.found && !searched.includes(doubt.id));

export const isRetryable = ({ failure, failures }: Context): boolean =>
  failure?.retryable === true && failures <= MAX_RETRIES && (failure.retryAfterMs ?? 0) <= MAX_RETRY_AFTER_MS;

const limits = {
  maxSteps: ({ context }: Moment): boolean => context.spent.steps >= context.settings.maxSteps,
  maxToolCalls: ({ context }: Moment): boolean => context.spent.calls > context.settings.maxToolCalls,
  noProgress: ({ context }: Moment): boolean => patience(context.progress, context.settings.noProgress) <= 0,
  maxTokens: ({ context }: Moment): boolean => reached(context.spent.tokens, context.settings.maxTokens),
  maxCost: ({ context }: Moment): boolean => reached(context.spent.cost, context.settings.maxCost),
};

/** The first limit that the run has reached. */
export function limitReached(moment: Moment): StopReason | undefined {
  const name = (['maxSteps', 'maxToolCalls', 'noProgress'] as const).find((limit) => limits[limit](moment));
  return name ?? (limits.maxTokens(moment) || limits.maxCost(moment) ? 'budget' : undefined);
}

export const guards = {
  ...limits,
  outOfTime: ({ context, event }: Moment): boolean =>
    reached(context.spent.ms + (event as EventOf<'clock.ticked'>).ms, context.settings.timeoutMs),
  nearlyStuck: ({ context: { progress, settings } }: Moment): boolean =>
    patience(progress, settings.noProgress) === 1 && progress.stale + progress.failing > 0,
  canWrapUp: (moment: Moment): boolean => {
    const { settings, wrappingUp, inbox } = moment.context;
    return settings.wrapUp && !wrappingUp && inbox.length === 0 && limitReached(moment) !== undefined;
  },

  hasEnded: ({ context }: Moment): boolean => context.ending !== null,
  hasMail: ({ context }: Moment): boolean => context.inbox.length > 0,
  hasCalls: ({ context }: Moment): boolean => callsOf(context).length > 0,
  isUnchecked: ({ context: { step } }: Moment): boolean =>
    step !== null && (step.calls.length === 0 || step.calls.some((call) => call.status === 'new')),
  isAnswer: ({ context, event }: Moment): boolean => {
    if (context.wrappingUp) return true;
    const isFinal = callsOf(context).length === 0 && !context.step?.reply?.paused && context.inbox.length === 0;
    return isFinal && (event as EventOf<'reply.checked'>).problem === undefined;
  },

  needsApproval: ({ context }: Moment): boolean => callsOf(context).some(isAsking) && isIdle(context),
  allDecided: ({ context }: Moment): boolean => !callsOf(context).some(isAsking),
  canSearch: ({ context }: Moment): boolean => unsearchedDoubt(context) !== undefined && context.searching === null,
  mustReconcile: ({ context }: Moment): boolean => blockingDoubts(context).length > 0 && isIdle(context),
  allResolved: ({ context }: Moment): boolean => blockingDoubts(context).length === 0,
  mustRefuseCall: ({ context }: Moment): boolean => {
    const call = turn(context);
    return call !== undefined && refusalOf(context, call) !== undefined;
  },
  canStartCall: ({ context }: Moment): boolean => {
    const call = turn(context);
    return call !== undefined && doubtsBefore(context, call).length === 0;
  },
  canStartRead: ({ context }: Moment): boolean => nextCall(context)?.effect === 'read',
  canRetryCall: (moment: Moment): boolean => {
    const call = reportedCall(moment);
    const failed = (moment.event as EventOf<'call.settled'>).result.status === 'error';
    return call !== undefined && failed && call.failures < (call.retries ?? 0);
  },
  allSettled: ({ context }: Moment): boolean => callsOf(context).every(isSettled) && context.searching === null,

  nearlyFull: ({ context }: Moment): boolean => isNearlyFull(context),
  canCompact: ({ context }: Moment): boolean =>
    context.failure?.code === 'contextFull' &&
    context.failures <= MAX_RETRIES &&
    planOf(context, roomAfterRefusal(context)) !== undefined,
  canRetry: ({ context }: Moment): boolean => isRetryable(context),
  // A refusal is the provider's answer, not an outage to route around.
  canFallBack: ({ context }: Moment): boolean =>
    context.model + 1 < context.settings.windows.length && context.failure?.code !== 'refused',
};
