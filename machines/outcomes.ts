// What an event means for a thread, as facts. The chart's actions record these.
import { askedBy, isSettled, requestId } from './calls.ts';
import type { EventOf, Resolution } from './events.ts';
import { apply, type Fact } from './facts.ts';
import type { CallResult, Content } from './messages.ts';
import {
  type Answer,
  callsOf,
  type Doubt,
  type Ending,
  INTERRUPTED,
  isUnrepeatable,
  type OpenCall,
  openDoubts,
  type Thread,
} from './thread.ts';

export function doubtOf({ ref, attempt, name, args, effect, key, findable }: OpenCall): Doubt {
  const traits = { effect, ...(key !== undefined && { key }), ...(findable && { findable }) };
  return { id: `${ref}-u${attempt}`, ref, attempt, name, args, ...traits };
}

/** A call has a result. An unknown one leaves a doubt behind. */
export function settled(call: OpenCall, result: CallResult, halts = false): Fact[] {
  const fact: Fact = { type: 'call.settled', ref: call.ref, result };
  if (result.status !== 'unknown') return [fact];
  return [fact, { type: 'doubt.raised', doubt: halts ? { ...doubtOf(call), halts } : doubtOf(call) }];
}

/** It was entered, and waits to be entered again. Only that could tell what it has done so far. */
const isHalfDone = (call: OpenCall): boolean => call.resumable === true && call.attempt > 0;

/** The result of a call that will not go on. */
function givenUp(call: OpenCall, why: string, isUnstarted = false): Fact[] {
  const soFar = call.request?.asker?.soFar;
  if (soFar) return settled(call, { status: 'error', text: `Stopped halfway: ${why}. ${soFar}` });
  if (isHalfDone(call)) return settled(call, INTERRUPTED);
  // An idempotent write that waits for another attempt may have taken effect in the last.
  const wasTried = call.effect === 'idempotent' && call.attempt > Number(isUnstarted);
  if (!wasTried && (call.status !== 'running' || isUnstarted)) {
    return settled(call, { status: 'skipped', text: `Not run: ${why}.` });
  }
  return settled(call, isUnrepeatable(call) ? INTERRUPTED : { status: 'error', text: `Interrupted: ${why}.` });
}

/** Closes the open step now, with a result for every call. */
export function abandoned(thread: Thread, why: string, unstarted: Iterable<string> = []): Fact[] {
  if (!thread.step) return [];
  const open = callsOf(thread).filter((call) => !isSettled(call));
  return [...open.flatMap((call) => givenUp(call, why, [...unstarted].includes(call.ref))), { type: 'step.closed' }];
}

export const ended = (thread: Thread, ending: Ending, unstarted?: Iterable<string>): Fact[] => [
  ...abandoned(
    thread,
    ending.status === 'stopped' ? `the run was stopped (${ending.reason})` : 'the run failed',
    unstarted,
  ),
  { type: 'run.ended', ending },
];

export const NEW_MESSAGE = 'the user sent a new message first';

/** A new message withdraws the approvals that have not been used. */
export function withdrawn(thread: Thread): Fact[] {
  const unused = callsOf(thread).filter((call) => call.status === 'ready' && call.approval && !isHalfDone(call));
  return unused.flatMap((call) => givenUp(call, NEW_MESSAGE));
}

/** The process that ran these calls is gone. Without `vouched`, even those not yet started may have run since. */
export function recovered(thread: Thread, vouched = true): Fact[] {
  if (thread.step && !thread.step.reply) return [{ type: 'step.closed' }];
  return callsOf(thread).flatMap((call): Fact[] => {
    const mayHaveRun = call.status === 'running' || (!vouched && !isSettled(call));
    if (mayHaveRun && isUnrepeatable(call) && !(vouched && call.resumable)) return settled(call, INTERRUPTED, true);
    return call.status === 'running' ? [{ type: 'call.reopened', ref: call.ref }] : [];
  });
}

/** A user's message to a thread that nobody is running. */
export function prompted(thread: Thread, id: string, content: Content, hasContext: boolean): Fact[] {
  return [
    ...abandoned(thread, NEW_MESSAGE),
    { type: 'run.started', id, hasContext },
    { type: 'message.received', id, content },
  ];
}

function answered(call: OpenCall, answer: Answer): Fact[] {
  const fact: Fact = { type: 'call.answered', ref: call.ref, answer };
  if (answer.approved || call.request?.asker) return [fact];
  const text = `Not run: approval was denied.${answer.reason ? ` Reason: ${answer.reason}` : ''}`;
  return [fact, ...settled(call, { status: 'denied', text })];
}

function resolved(thread: Thread, id: string, resolution: Resolution, who: { by?: string }): Fact[] {
  const doubt = openDoubts(thread).find((candidate) => candidate.id === id);
  if (!doubt) return [];
  const { ref } = doubt;
  if ('result' in resolution) {
    const { result } = resolution;
    const text = typeof result === 'string' ? result : (JSON.stringify(result) ?? '');
    return [{ type: 'call.settled', ref, result: { status: 'ok', text }, ...who }];
  }
  if ('retry' in resolution && doubt.halts) return [{ type: 'call.reopened', ref, ...who }];
  const text = 'error' in resolution ? resolution.error : 'The call did not take effect, and may be made again.';
  return [{ type: 'call.settled', ref, result: { status: 'error', text }, ...who }];
}

const isResolution = (value: Resolution | undefined): boolean =>
  typeof value === 'object' &&
  value !== null &&
  ('result' in value || ('error' in value ? typeof value.error === 'string' : value.retry === true));

export type Decision = EventOf<'user.approved' | 'user.denied' | 'user.resolved' | 'approval.expired'>;

/** A decision's facts. There are none when it answers nothing that is open. */
export function decided(thread: Thread, event: Decision): Fact[] {
  const call = askedBy(thread, event.id);
  const isUnknown = call?.request?.kind === 'unknown';
  if (event.type === 'approval.expired') {
    return call ? answered(call, { approved: false, reason: 'The request expired before anyone answered.' }) : [];
  }
  const who = event.by === undefined ? {} : { by: event.by };
  if (event.type === 'user.resolved') {
    const { resolution } = event;
    if (!isResolution(resolution)) return [];
    if (!call || !isUnknown) return resolved(thread, event.id, resolution, who);
    if ('result' in resolution) return answered(call, { approved: true, value: resolution.result, ...who });
    return answered(call, {
      approved: false,
      ...('error' in resolution ? { reason: resolution.error } : resolution),
      ...who,
    });
  }
  if (!call || isUnknown) return [];
  const { type, id, ...given } = event;
  if ((given.at ?? 0) > (call.request?.expiresAt ?? Infinity)) return decided(thread, { type: 'approval.expired', id });
  const details = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  return answered(call, { ...details, approved: type === 'user.approved' });
}

/** Expires the requests that are overdue at `now`. */
export function expired(thread: Thread, now: number): Fact[] {
  const overdue = callsOf(thread).filter((call) => (call.request?.expiresAt ?? Infinity) < now);
  return overdue.flatMap((call) => decided(thread, { type: 'approval.expired', id: requestId(call) }));
}

/** What a stored thread must hear before it goes on at `now`. */
export const resumed = (thread: Thread, now: number, vouched = true): Fact[] =>
  inTurn(
    thread,
    (stored) => recovered(stored, vouched),
    (next) => expired(next, now),
  );

/** Runs each step on the thread as the steps before it left it, and gives all their facts. */
export function inTurn(thread: Thread, ...steps: ((thread: Thread) => Fact[])[]): Fact[] {
  let now = thread;
  return steps.flatMap((step) => {
    const facts = step(now);
    now = apply(now, facts);
    return facts;
  });
}
