import { fromCallback, setup } from 'xstate';
import { actions, BLANK_CONTEXT, type Opening, type Published } from './actions.ts';
import type { Context, MachineEvent } from './events.ts';
import { guards } from './guards.ts';
import { type Result, resultOf } from './result.ts';
import type { Doubt, OpenCall, StopReason } from './thread.ts';

/** Stands for an effect. An agent provides the real ones. */
const effect = (): void => {};

/** A state's effect starts on entry and is ended on exit. An invoked actor would do the same, at twice the cost. */
const doing = <Name extends string>(...entry: Name[]) => ({ entry, exit: 'endEffect' as const });
const stop = (reason: StopReason) => ({ type: 'stop', params: { reason } }) as const;

/** The agent's loop. It chooses every step, and does nothing itself. */
export const chart = setup({
  types: {} as { context: Context; events: MachineEvent; input: Opening; output: Result<unknown>; tags: 'waiting' },
  guards,
  actors: { attend: fromCallback(effect) },
  actions: {
    ...actions,
    callModel: effect,
    compactHistory: effect,
    checkReply: effect,
    awaitPerson: effect,
    saveStep: effect,
    backOff: effect,
    recallThread: effect,
    endEffect: effect,
    askAgain: effect,
    publish: (_, _params: Published) => {},
    runCall: (_, _params: OpenCall) => {},
    findOutcome: (_, _params: Doubt) => {},
  },
}).createMachine({
  id: 'agent',
  context: BLANK_CONTEXT,
  entry: 'begin',
  invoke: { id: 'attend', src: 'attend' },
  initial: 'start',
  states: {
    start: {
      always: [
        { guard: 'hasEnded', target: 'finish' },
        { guard: 'isUnchecked', target: 'validate' },
        { guard: 'hasCalls', target: 'execute' },
        { guard: 'hasMail', target: 'think' },
        { target: 'observe' },
      ],
    },
    think: {
      ...doing('readInbox', 'callModel'),
      always: [
        { guard: 'nearlyFull', target: 'compact' },
        { guard: 'canStartRead', actions: 'startCall' },
      ],
      on: {
        'call.streamed': { actions: 'addEarlyCall' },
        'model.replied': { target: 'validate', actions: 'addReply' },
        'model.failed': { target: 'error', actions: 'addFailure' },
      },
    },
    validate: {
      ...doing('checkReply'),
      on: {
        'reply.checked': [
          { guard: 'isAnswer', target: 'finish', actions: 'answer' },
          { guard: 'hasCalls', target: 'execute', actions: 'addVerdicts' },
          { target: 'observe', actions: 'rejectOutput' },
        ],
      },
    },
    execute: {
      always: [
        { guard: 'canSearch', actions: 'search' },
        { guard: 'needsApproval', target: 'approve' },
        { guard: 'mustReconcile', target: 'reconcile' },
        { guard: 'mustRefuseCall', actions: 'refuseCall' },
        { guard: 'canStartCall', actions: 'startCall' },
        { guard: 'allSettled', target: 'observe' },
      ],
      on: { 'doubt.searched': { actions: 'endSearch' } },
    },
    approve: {
      tags: 'waiting',
      ...doing('awaitPerson'),
      always: [
        { guard: 'hasMail', target: 'observe' },
        { guard: 'allDecided', target: 'execute' },
      ],
      on: {
        'user.approved': { target: 'approve', reenter: true, actions: 'decide' },
        'user.denied': { target: 'approve', reenter: true, actions: 'decide' },
        'approval.expired': { target: 'approve', reenter: true, actions: 'decide' },
      },
    },
    reconcile: {
      tags: 'waiting',
      ...doing('awaitPerson'),
      always: [
        { guard: 'hasMail', target: 'observe' },
        { guard: 'allResolved', target: 'execute' },
      ],
    },
    observe: {
      ...doing('closeStep', 'saveStep'),
      on: {
        'step.saved': [
          { guard: 'canWrapUp', target: 'think', actions: 'askToWrapUp' },
          { guard: 'maxSteps', target: 'finish', actions: stop('maxSteps') },
          { guard: 'maxToolCalls', target: 'finish', actions: stop('maxToolCalls') },
          { guard: 'noProgress', target: 'finish', actions: stop('noProgress') },
          { guard: 'maxTokens', target: 'finish', actions: stop('budget') },
          { guard: 'maxCost', target: 'finish', actions: stop('budget') },
          { guard: 'nearlyStuck', target: 'think', actions: 'warn' },
          { target: 'think' },
        ],
      },
    },
    compact: {
      ...doing('compactHistory'),
      on: {
        'history.compacted': { target: 'think', actions: 'addCompaction' },
        'model.failed': { target: 'error', actions: 'addFailure' },
      },
    },
    error: {
      ...doing('backOff'),
      on: {
        'backoff.ended': [
          { guard: 'maxTokens', target: 'finish', actions: stop('budget') },
          { guard: 'maxCost', target: 'finish', actions: stop('budget') },
          { guard: 'canCompact', target: 'compact', actions: 'learnRoom' },
          { guard: 'canRetry', target: 'think' },
          { guard: 'canFallBack', target: 'think', actions: 'fallBack' },
          { target: 'finish', actions: 'fail' },
        ],
      },
    },
    // A restored snapshot cannot know what happened after it was taken, so the store is asked first.
    recover: {
      ...doing('recallThread'),
      on: {
        'user.*': { actions: 'defer' },
        'thread.recalled': { target: 'start', actions: ['replayDeferred', 'recall'] },
      },
    },
    finish: { type: 'final' },
  },
  on: {
    'user.wrote': { actions: 'receive' },
    'user.resolved': { actions: ['decide', 'askAgain'] },
    'user.cancelled': { target: '.finish', actions: stop('cancelled') },
    'call.settled': [{ guard: 'canRetryCall', actions: 'retryCall' }, { actions: 'settleCall' }],
    'call.deferred': { actions: 'deferCall' },
    'call.charged': { actions: 'chargeCall' },
    'clock.ticked': [{ guard: 'outOfTime', target: '.finish', actions: stop('timeout') }, { actions: 'countTime' }],
    'journal.grew': { actions: ['absorb', 'askAgain'] },
    'run.broke': { target: '.finish', actions: 'fail' },
    'run.restored': { target: '.recover' },
  },
  output: ({ context }) => resultOf(context.threadId, context),
});
