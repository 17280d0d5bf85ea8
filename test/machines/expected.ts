// What a run must do, written from the manual. It imports nothing from machines/ and keeps its own counts.
import assert from 'node:assert/strict';
import { TICK_MS, TOKENS } from './scenarios.ts';

const SPENT = { steps: 0, calls: 0, tokens: 0, ms: 0, mail: false, wrapping: false };
export const NEW_TALLY = { ...SPENT, model: 0, failures: 0, upsets: 0, reply: [], approved: [], written: [] };

const toolOf = (id) => id.split('-')[0];
const isWrite = (id) => ['pay', 'traced', 'gated', 'plain'].includes(toolOf(id));

/** The tools that start as soon as each reply is checked, unless a limit or an unknown outcome is in the way. */
const FIRST_CALLS = {
  'read read pay': 'read read',
  'pay pay read': 'pay',
  'invalid banned read': 'read',
  'invalid plain': '',
  'put flaky': 'put',
  'plain plain': 'plain',
  'read gated': '',
  'read pay': 'read',
  'gated gated': '',
  gated: '',
};

const outOfBudget = ({ tokens }, { maxTokens, maxCost }) => tokens >= (maxTokens ?? maxCost ?? Infinity) && 'budget';
const limitOf = (tally, limits) =>
  (tally.steps >= limits.maxSteps && 'maxSteps') ||
  (tally.calls > limits.maxToolCalls && 'maxToolCalls') ||
  // Where this limit is low, each step repeats the first.
  (tally.steps > limits.noProgress && 'noProgress') ||
  outOfBudget(tally, limits);

const replied = ({ steps, calls, tokens }, reply, isAnswer = false) => ({
  count: { steps: steps + 1, calls: calls + reply.length, tokens: tokens + TOKENS, failures: 0, reply, isAnswer },
});
const failed = ({ tokens, failures }, more) => ({
  count: { tokens: tokens + TOKENS, failures: failures + more, early: false },
});
const nextCalls = (count) => ({ tools: 'any', count });

/**
 * A row for each move. `ends`: how the run ends. `asks`: the model that gets a request. `tools`: the tools that start,
 * where `any` leaves that to the rules below. What a row leaves out must not happen.
 */
const TABLE = {
  begin: () => ({ asks: 0 }),
  call: (tally, _, reply) => replied(tally, reply),
  answer: (tally) => replied(tally, [], true),
  garble: (tally) => replied(tally, []),
  fail: (tally) => failed(tally, 1),
  reject: (tally) => failed(tally, 5),
  overflow: (tally) => failed(tally, 1),
  summarise: ({ model, tokens }) => ({ asks: model, count: { tokens: tokens + TOKENS } }),
  charge: ({ tokens }) => ({ count: { tokens: tokens + TOKENS } }),
  stream: ({ calls }, { maxToolCalls }) => ({ tools: calls < maxToolCalls ? 'read' : '', count: { early: true } }),
  check(tally, limits) {
    if (tally.wrapping) return { ends: tally.wrapping };
    if (tally.isAnswer && !tally.mail) return { ends: 'done' };
    if (tally.early || tally.doubts || tally.calls > limits.maxToolCalls) return nextCalls();
    return { tools: FIRST_CALLS[tally.reply.join(' ')] ?? tally.reply.join(' ') };
  },
  store(tally, limits) {
    const limit = limitOf(tally, limits);
    if (!limit) return { asks: tally.model };
    const wrapsUp = limits.wrapUp && !tally.wrapping && !tally.mail;
    return wrapsUp ? { asks: tally.model, count: { wrapping: limit } } : { ends: limit };
  },
  wake(tally, limits) {
    if (outOfBudget(tally, limits)) return { ends: 'budget' };
    if (tally.failures < 5) return { asks: tally.model };
    const model = tally.model + 1;
    return model < limits.windows.length
      ? { asks: model, count: { model, failures: 0 } }
      : { ends: tally.wrapping || 'failed' };
  },
  tick: ({ ms }, { timeoutMs }) => (ms + TICK_MS >= timeoutMs ? { ends: 'timeout' } : { count: { ms: ms + TICK_MS } }),
  succeed: () => nextCalls(),
  refuse: () => nextCalls(),
  throw: () => nextCalls({ doubts: true }),
  timeOut: () => nextCalls({ doubts: true }),
  ask: () => nextCalls(),
  find: () => nextCalls(),
  findNothing: () => nextCalls(),
  approve: ({ approved }, _, id) => nextCalls({ approved: [...approved, id] }),
  deny: () => nextCalls(),
  expire: () => nextCalls(),
  confirm: () => nextCalls(),
  retry: ({ written }, _, id) => nextCalls({ written: written.filter((other) => other !== id) }),
  write: ({ isAway }) => ({ count: isAway ? { late: true } : { mail: true } }),
  post: () => ({ count: { mail: true } }),
  cancel: ({ isAway }) => (isAway ? { count: { cancelled: true } } : { ends: 'cancelled' }),
  break: () => ({ ends: 'failed' }),
  restore: () => ({ count: { isAway: true, doubts: true, model: 0, failures: 0 } }),
  recall: ({ cancelled, mail }, _, __, { asked }) =>
    cancelled ? { ends: 'cancelled' } : { ...nextCalls({ isAway: false }), asks: mail ? asked[0] && 0 : undefined },
  recallEnded: () => ({ ends: 'cancelled' }),
};

/** Providers take a history that starts with the user, and in which each call has its own id and a result. */
export function assertSendable(messages) {
  assert(messages[0]?.role === 'user', 'the history starts with the user');
  for (const { role, text, calls } of messages) {
    if (role === 'user') continue;
    assert(text || calls.length > 0, 'no reply is empty');
    assert(
      calls.every(({ result }) => typeof result?.text === 'string'),
      'each call has a result',
    );
    assert(new Set(calls.map(({ id }) => id)).size === calls.length, 'no two calls of a reply share an id');
  }
}

function assertMayStart(id, tally, limits) {
  const place = Number(id.split('-')[2]);
  assert(!tally.cancelled, `${id} started after a cancel`);
  assert(!['invalid', 'banned'].includes(toolOf(id)), `${id} must never run`);
  assert(toolOf(id) !== 'gated' || tally.approved.includes(id), `${id} ran without approval`);
  assert(!tally.written.includes(id), `${id} started twice`);
  assert(tally.calls - tally.reply.length + place < limits.maxToolCalls, `${id} is past the limit on calls`);
}

function assertMayAsk(tally, limits) {
  assert(!tally.cancelled, 'the model was asked after a cancel');
  assert(tally.wrapping || !limitOf(tally, limits), 'the model was asked past a limit');
  assert(tally.steps <= limits.maxSteps, 'a limit bought more than one closing reply');
}

/** Holds what a move led to against its row and the rules, and gives the new tally. `subject` is what it was about. */
export function judge(before, { settings, upsets }, type, subject, seen) {
  const { ends, asks, tools = '', count } = TABLE[type](before, settings, subject, seen);
  const tally = { ...before, ...count, upsets: before.upsets + Number(upsets.includes(type)) };
  assert.equal(seen.ending, ends, `the run ended as ${seen.ending}, not as ${ends}`);
  assert.equal(seen.asked.join(), String(asks ?? ''), `models asked: [${seen.asked}], not [${asks ?? ''}]`);
  if (tools !== 'any')
    assert.equal(seen.started.map(toolOf).join(' '), tools, `started [${seen.started}], not [${tools}]`);
  if (asks !== undefined) {
    Object.assign(tally, tally.mail && SPENT, { reply: [], early: false });
    assertMayAsk(tally, settings);
  }
  if (tally.late && !tally.isAway) Object.assign(tally, { mail: true, late: false });
  for (const id of seen.started) {
    assertMayStart(id, tally, settings);
    if (isWrite(id)) tally.written = [...tally.written, id];
  }
  assertSendable(seen.history);
  return tally;
}
