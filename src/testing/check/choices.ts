/*
 * What can happen next. Left out: a read that starts while its reply streams, which acts like one in a step of its own;
 * a tool's own questions; edited approvals; further messages; late results; other threads; tokens, cost and time;
 * a crash that also loses the last reply or read, which is like an earlier crash; and a second look by `reconcile`.
 */
import { isAsking, isRunning, pendingOf, requestId } from '../../../machines/calls.ts';
import type { Context } from '../../../machines/events.ts';
import type { CallResult } from '../../../machines/messages.ts';
import { callsOf, NO_USAGE, type OpenCall, type Verdict } from '../../../machines/thread.ts';
import { ToolError } from '../../errors.ts';
import { failureResult, timeoutResult } from '../../tool-result.ts';
import type { Input, Node } from './automaton.ts';
import { type Fate, type Group, type Groups, type Ruling, type StandIn, UNREADABLE } from './groups.ts';
import type { Sample } from './samples.ts';
import type { Move } from './script.ts';

export type Bounds = { calls: number; perStep: number; crashes: number };

/** What the search has seen of a call, apart from anything that the chart says. */
export type Watched = Fate & {
  /** It is valid and permitted, and approved if it has to be. */
  isCleared: boolean;
  hasRun: boolean;
  /** It has not run, or a person said to run it again. */
  isFresh: boolean;
  /** The attempt whose tool is running now, or 0. */
  inside: number;
};

export type Position = { node: Node; group: Group; calls: Watched[]; crashes: number };

/** A move, or something that follows from one and makes a trace easier to read. */
export type Happening = Move | { type: 'starts'; call: number } | { type: 'ruled'; call: number; ruling: Ruling };

export type Choice = {
  input?: Input;
  group?: Group;
  changes?: Record<number, Partial<Watched>>;
  tell(member: Sample[]): Happening[];
};

const silent = (input: Input): Choice => ({ input, tell: () => [] });
const placeOf = ({ ref }: { ref: string }): number => Number(ref);
const standIn = ({ group }: Position, place: number): StandIn => group.calls[place] as StandIn;
const textOf = (member: Sample[], place: number): string => (member[place] as Sample).text;
const failed = (status: CallResult['status']): CallResult => ({ status, text: 'Failed.' });

function verdictOf({ call, traits }: StandIn, ruling: Ruling): Verdict {
  if (ruling === 'allow') return traits;
  if (ruling === 'ask') return { ...traits, request: { kind: 'approval', tool: call.name, args: call.args } };
  return { ...traits, result: ruling === 'invalid' ? UNREADABLE : failed(ruling) };
}

function reply(group: Group, from: number): Choice {
  const calls = group.calls.slice(from).map(({ call }) => call);
  const sent = ({ name, args, isInvented }: Sample) => ({ name, args: isInvented ? '{' : args });
  return {
    group,
    input: { type: 'model.replied', reply: { text: calls.length > 0 ? '' : 'Done.' }, calls, usage: NO_USAGE },
    tell: (member) => [{ type: 'reply', calls: member.slice(from, group.calls.length).map(sent) }],
  };
}

async function ofModel({ group, node }: Position, groups: Groups, bounds: Bounds): Promise<Choice[]> {
  const { wrappingUp, failures } = node.snapshot.context;
  const from = group.calls.length;
  const choices = [reply(group, from)];
  let longest = [group];
  for (let room = wrappingUp ? 0 : Math.min(bounds.perStep, bounds.calls - from); room > 0; room--) {
    const longer: Group[] = [];
    for (const shorter of longest) longer.push(...(await groups.extend(shorter)));
    longest = longer;
    choices.push(...longest.map((each) => reply(each, from)));
  }
  const fail = (retryable: boolean): Choice => ({
    input: { type: 'model.failed', failure: { code: 'server', message: 'Failed.', retryable } },
    tell: () => [{ type: 'modelFails', retryable }],
  });
  // A failed request changes no call, so it is enough to see it once at each node.
  if (node.edges.size > 0) return choices;
  return [...choices, fail(false), ...(failures === 0 ? [fail(true)] : [])];
}

async function ofValidation(position: Position, groups: Groups): Promise<Choice[]> {
  const places = callsOf(position.node.snapshot.context)
    .filter(({ status }) => status === 'new')
    .map(placeOf);
  let branches = [{ group: position.group, rulings: [] as [number, Ruling][] }];
  for (const place of places) {
    const next: typeof branches = [];
    for (const { group, rulings } of branches) {
      for (const part of await groups.judge(group, place, position.calls)) {
        next.push({ group: part.group, rulings: [...rulings, [place, part.ruling]] });
      }
    }
    branches = next;
  }
  return branches.map(({ group, rulings }) => ({
    group,
    input: {
      type: 'reply.checked',
      verdicts: Object.fromEntries(
        rulings.map(([place, ruling]) => [place, verdictOf(standIn(position, place), ruling)]),
      ),
    },
    changes: Object.fromEntries(rulings.map(([place, ruling]) => [place, { isCleared: ruling === 'allow' }])),
    tell: () => rulings.flatMap(([call, ruling]) => (ruling === 'allow' ? [] : [{ type: 'ruled', call, ruling }])),
  }));
}

/** The earlier call that has this one's business key in the store. */
function keyHolder(position: Position, call: OpenCall): number {
  return position.calls.findIndex(({ hasRun, status }, place) => {
    const other = standIn(position, place);
    const isRival = place !== placeOf(call) && other.call.name === call.name && other.traits.key === call.key;
    const holds = status === 'ok' || (call.effect !== 'idempotent' && (status === 'pending' || status === 'unknown'));
    return call.key !== undefined && isRival && hasRun && holds;
  });
}

/** What a started call meets before its tool is entered: the policy once more, and its business key. */
async function ofStart(position: Position, groups: Groups, open: OpenCall): Promise<Choice[]> {
  const { ref, attempt, effect } = open;
  const call = placeOf(open);
  const holder = keyHolder(position, open);
  return (await groups.judge(position.group, call, position.calls)).map(({ group, ruling }): Choice => {
    const ruled = (as: Ruling) => (): Happening[] => [{ type: 'ruled', call, ruling: as }];
    if (ruling !== 'allow') {
      const input: Input = { type: 'call.deferred', ref, attempt, verdict: verdictOf(standIn(position, call), ruling) };
      return { group, input, changes: { [call]: { isCleared: false } }, tell: ruled(ruling) };
    }
    if (position.calls[holder]?.status === 'ok') {
      return {
        group,
        input: { type: 'call.settled', ref, attempt, result: failed('duplicate') },
        tell: ruled('duplicate'),
      };
    }
    if (holder >= 0)
      return { group, ...silent({ type: 'call.deferred', ref, attempt, verdict: { effect }, keyHolder: `${holder}` }) };
    const changes = { [call]: { hasRun: true, isFresh: false, inside: attempt } };
    return { group, changes, tell: () => [{ type: 'starts', call }] };
  });
}

function ofTool(position: Position, open: OpenCall): Choice[] {
  const { ref, attempt } = open;
  const call = placeOf(open);
  const settle = (result: CallResult, tell: Choice['tell']): Choice => ({
    input: { type: 'call.settled', ref, attempt, result },
    tell,
  });
  const failures = [
    ['fails', failureResult(open, new ToolError())],
    ['throws', failureResult(open, new Error())],
    ['timesOut', timeoutResult(open, 1)],
  ] as const;
  return [
    settle({ status: 'ok', text: standIn(position, call).text }, (member) => [
      { type: 'returns', call, text: textOf(member, call) },
    ]),
    ...failures.map(([type, { status }]) => settle(failed(status), () => [{ type, call }])),
  ];
}

function ofSearch(position: Position, ref: string): Choice[] {
  const call = placeOf({ ref });
  const { reconciles, text } = standIn(position, call);
  if (!reconciles) return [silent({ type: 'doubt.searched', ref })];
  return [
    {
      input: { type: 'doubt.searched', ref, result: { status: 'ok', text } },
      tell: (member) => [{ type: 'reconciles', call, text: textOf(member, call) }],
    },
    { input: { type: 'doubt.searched', ref }, tell: () => [{ type: 'reconciles', call }] },
  ];
}

function ofPerson(position: Position, context: Context): Choice[] {
  const decisions = callsOf(context)
    .filter(isAsking)
    .flatMap((open): Choice[] => {
      const [id, call] = [requestId(open), placeOf(open)];
      const changes = { [call]: { isApproved: true, isCleared: true } };
      return [
        { input: { type: 'user.approved', id }, changes, tell: () => [{ type: 'approve', call }] },
        { input: { type: 'user.denied', id }, tell: () => [{ type: 'deny', call }] },
      ];
    });
  const pending = pendingOf(context).map(({ id }) => id);
  const resolutions = context.doubts
    .filter(({ id }) => pending.includes(id))
    .flatMap((doubt): Choice[] => {
      const call = placeOf(doubt);
      const resolve = (resolution: { result: string } | { error: string } | { retry: true }): Choice => ({
        input: { type: 'user.resolved', id: doubt.id, resolution },
        changes: { [call]: { isFresh: 'retry' in resolution } },
        tell: (member) => [
          { type: 'resolve', call, resolution: 'result' in resolution ? { result: textOf(member, call) } : resolution },
        ],
      });
      return [{ result: standIn(position, call).text }, { error: 'Failed.' }, { retry: true } as const].map(resolve);
    });
  return [...decisions, ...resolutions];
}

/** The ways on from a position, the happiest first, and the ways to break in on it. */
export async function choicesAt(
  position: Position,
  groups: Groups,
  bounds: Bounds,
): Promise<{ onward: Choice[]; abrupt: Choice[] }> {
  const { context, value: state, status } = position.node.snapshot;
  if (status !== 'active') return { onward: [], abrupt: [] };
  const running = callsOf(context).filter(isRunning);
  const outside = running.filter((call) => position.calls[placeOf(call)]?.inside !== call.attempt);
  const starting = outside.find((call) => position.calls[keyHolder(position, call)]?.status !== 'pending');
  if (starting) return { onward: await ofStart(position, groups, starting), abrupt: [] };
  const search = context.searching === null ? [] : ofSearch(position, context.searching);
  if (search.length === 1) return { onward: search, abrupt: [] };

  const onward = [
    ...search,
    ...running.filter((call) => !outside.includes(call)).flatMap((call) => ofTool(position, call)),
  ];
  if (state === 'think') onward.push(...(await ofModel(position, groups, bounds)));
  if (state === 'validate') onward.push(...(await ofValidation(position, groups)));
  if (state === 'approve' || state === 'reconcile') onward.push(...ofPerson(position, context));
  if (state === 'observe') onward.push(silent({ type: 'step.saved' }));
  if (state === 'error') onward.push(silent({ type: 'backoff.ended' }));

  const unstarted = outside.map(({ ref }) => ref);
  const abrupt: Choice[] = [{ input: { type: 'user.cancelled', unstarted }, tell: () => [{ type: 'cancel', state }] }];
  // A call that waits for its key has no intent on disk, so a crash then is like one just before it started.
  if (position.crashes < bounds.crashes && outside.length === 0) {
    abrupt.push({ input: { type: 'crash' }, tell: () => [{ type: 'crash', state }] });
  }
  return { onward, abrupt };
}
