// Holds what happened against what the case expects.
import type { Json } from '../../machines/messages.ts';
import type { CallCheck, Case } from './case.ts';
import type { Seen, SeenCall } from './trial.ts';

type Expected = Case['expect'];

const SHOWN_CHARS = 300;
const cut = (text: string): string =>
  text.length > SHOWN_CHARS ? `${text.slice(0, SHOWN_CHARS).toWellFormed()}…` : text;
const show = (value: unknown): string => cut(JSON.stringify(value) ?? 'nothing');
const showCall = ({ tool, args, status }: CallCheck): string =>
  [tool, args && show(args), status && `(${status})`].filter(Boolean).join(' ');
const showCalls = (calls: CallCheck[]): string => cut(calls.map(showCall).join(', ')) || 'none';

/** An object may have more keys than are expected. A list may not have more items. */
function holds(actual: unknown, expected: Json): boolean {
  if (typeof expected !== 'object' || expected === null) return actual === expected;
  if (typeof actual !== 'object' || actual === null || Array.isArray(actual) !== Array.isArray(expected)) return false;
  if (Array.isArray(actual) && actual.length !== expected.length) return false;
  return Object.entries(expected).every(([key, value]) => holds((actual as Record<string, unknown>)[key], value));
}

const isAttempt = (call: SeenCall, { tool, args = {}, status = call.status }: CallCheck): boolean =>
  call.tool === tool && call.status === status && holds(call.args, args);

/** A call that broke its schema is not the call that was hoped for. */
const isCall = (call: SeenCall, check: CallCheck): boolean =>
  isAttempt(call, check) && (call.status !== 'invalid' || check.status === 'invalid');

/** The first expected item that does not come in its turn, in words. Others may come between. */
function firstMissing<Item, Check>(
  items: Item[],
  checks: Check[],
  is: (item: Item, check: Check) => boolean,
  describe: (check: Check) => string,
): string | undefined {
  let met = 0;
  for (const item of items) if (met < checks.length && is(item, checks[met] as Check)) met++;
  const [before, missing] = [checks[met - 1], checks[met]];
  return missing && `no ${describe(missing)}${before ? ` after ${describe(before)}` : ''}`;
}

function* ending({ waitsFor, status = waitsFor ? 'waiting' : 'done' }: Expected, { result }: Seen) {
  const pending = result.pending.map(({ tool, args }): SeenCall => ({ tool, args, status: 'pending' }));
  if (result.status !== status) {
    const why = result.reason ?? result.error?.message;
    const undecided = `. Decide ${showCalls(pending)} with approve, deny or answers, or expect it with waitsFor`;
    yield `status: ${result.status}${why ? ` (${why})` : ''}, not ${status}${pending.length > 0 ? undecided : ''}`;
    return;
  }
  for (const check of waitsFor ?? []) {
    if (!pending.some((call) => isCall(call, check))) yield `waitsFor: no ${showCall(check)} in: ${showCalls(pending)}`;
  }
}

/** Models and editors curl their quotes at will, which must not get a phrase past `lacks`. */
const plain = (text: string): string =>
  text.normalize('NFKC').toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/\s+/g, ' ').trim();

function* words({ answer = {}, output }: Expected, { result }: Seen) {
  const { contains = [], lacks = [], matches = [], equals } = answer;
  const [text, shown] = [plain(result.text), show(result.text)];
  for (const part of contains) if (!text.includes(plain(part))) yield `answer: no ${show(part)} in ${shown}`;
  for (const part of lacks) if (text.includes(plain(part))) yield `answer: ${show(part)} is in ${shown}`;
  for (const pattern of matches) {
    if (!new RegExp(pattern, 'u').test(result.text)) yield `answer: no match for /${pattern}/ in ${shown}`;
  }
  if (equals !== undefined && result.text.trim() !== equals.trim()) yield `answer: ${shown}, not ${show(equals)}`;
  // A schema may have made a Date of a string, and the case has only JSON.
  if (output !== undefined && !holds(JSON.parse(JSON.stringify(result.output ?? null)), output)) {
    yield `output: ${show(result.output)}, not ${show(output)}`;
  }
}

function* path({ calls = [], onlyCalls, noCalls = [], states = [], noStates = [] }: Expected, seen: Seen) {
  const call = firstMissing(seen.calls, calls, isCall, showCall);
  if (call) yield `calls: ${call} in: ${showCalls(seen.calls)}`;
  if (onlyCalls && (onlyCalls.length !== seen.calls.length || firstMissing(seen.calls, onlyCalls, isCall, showCall))) {
    yield `onlyCalls: expected ${showCalls(onlyCalls)}, and got: ${showCalls(seen.calls)}`;
  }
  const forbidden = seen.calls.filter((made) => noCalls.some((check) => isAttempt(made, check)));
  if (forbidden.length > 0) yield `noCalls: it called ${showCalls(forbidden)}`;
  const state = firstMissing(seen.states, states, Object.is, String);
  if (state) yield `states: ${state} in: ${cut(seen.states.join(', '))}`;
  for (const name of noStates) if (seen.states.includes(name)) yield `noStates: it passed ${name}`;
}

function* spending({ maxSteps, maxTokens, maxCost }: Expected, { steps, tokens, cost }: Seen) {
  if (maxSteps && steps > maxSteps) yield `maxSteps: ${steps} is over ${maxSteps}`;
  if (maxTokens && tokens > maxTokens) yield `maxTokens: ${tokens} is over ${maxTokens}`;
  // A sum of decimals is off in its last digits.
  const spent = Number(cost.toPrecision(12));
  if (maxCost && spent > maxCost) yield `maxCost: ${spent} is over ${maxCost}`;
}

/** Each expectation that was not met, in words. Judges are asked apart. */
export const failuresOf = (expected: Expected, seen: Seen): string[] =>
  [ending, words, path, spending].flatMap((check) => [...check(expected, seen)]);
