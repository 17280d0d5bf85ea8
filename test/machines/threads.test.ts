// The rules for threads that the search does not reach: keys, twins, late results, odd decisions and forks.
import { expect, test } from 'vitest';
import { doubtsBefore, nextCall, refusalOf } from '../../machines/calls.ts';
import { apply } from '../../machines/facts.ts';
import { forkOf } from '../../machines/fork.ts';
import { abandoned, decided, doubtOf, expired, recovered, withdrawn } from '../../machines/outcomes.ts';
import { callsOf, historyOf, NEW_THREAD } from '../../machines/thread.ts';

const result = (status) => ({ status, text: status });
const pay = (ref, more = {}) => {
  const fresh = { status: 'ready', effect: 'write', attempt: 1, asks: 1, failures: 0 };
  return { id: ref, ref, name: 'pay', args: {}, ...fresh, ...more };
};
const lost = (ref, more) => pay(ref, { status: 'settled', result: result('unknown'), ...more });
const doubt = (ref, more) => ({ ...doubtOf(pay(ref)), ...more });
const threadOf = (calls, doubts = []) => ({ ...NEW_THREAD, step: { reply: { text: '' }, calls }, doubts });
const closed = (thread) => apply(thread, [{ type: 'step.closed' }]);
const statuses = (thread) => historyOf(thread).flatMap(({ calls = [] }) => calls.map(({ result }) => result.status));
const settle = (ref, status, attempt) => ({ type: 'call.settled', ref, result: result(status), attempt });

test.each([
  [{}, {}, true],
  [{ key: 'a' }, {}, true],
  [{}, { key: 'a' }, true],
  [{ key: 'a' }, { key: 'a' }, true],
  [{ key: 'a' }, { key: 'b' }, false],
  [{ name: 'mail' }, {}, false],
  [{}, { effect: 'unmarked' }, false],
])('the doubt %j holds up the write %j: %s', (old, next, waits) => {
  expect(doubtsBefore(threadOf([], [doubtOf(pay('a', old))]), pay('b', next)).length > 0).toBe(waits);
});

const found = result('ok');
test.each([
  [{ found }, {}, 'duplicate'],
  [{ found, name: 'mail' }, {}, undefined],
  [{ found }, { key: 'a' }, undefined],
  [{ found }, { effect: 'idempotent' }, undefined],
  [{}, {}, undefined],
  [{}, { effect: 'unmarked' }, 'error'],
])('after the doubt %j, the same call with %j is refused as %s', (old, next, status) => {
  const call = pay('b', next);
  expect(refusalOf(threadOf([call], [doubt('a', old)]), call)?.status).toBe(status);
});

test.each(['ok', 'duplicate', 'error'])('a write is skipped only for an earlier one that failed: %s', (status) => {
  const calls = [lost('a', { result: result(status) }), pay('b'), lost('c')];
  expect(refusalOf(threadOf(calls), calls[1])?.status).toBe(status === 'error' ? 'skipped' : undefined);
});

test('parallel writes overlap, and nothing starts past an open doubt that a crash left', () => {
  expect(nextCall(threadOf([pay('a', { status: 'running', parallel: true }), pay('b', { parallel: true })])).ref).toBe(
    'b',
  );
  expect(nextCall(threadOf([pay('b')], [doubt('z'), doubt('a', { halts: true })]))).toBeUndefined();
  expect(nextCall(threadOf([pay('b')], [doubt('a', { halts: true, found })])).ref).toBe('b');
});

const twoLost = threadOf([lost('a', { attempt: 2 }), lost('b')], [doubt('a', { attempt: 2 }), doubt('b')]);
test.each([
  [[settle('a', 'ok', 1)], 'ok', ['b', 'a']],
  [[settle('a', 'error', 2)], 'error', ['b']],
  [[settle('a', 'error', 1)], 'unknown', ['a', 'b']],
  [[settle('a', 'unknown')], 'unknown', ['a', 'b']],
  [[settle('a', 'ok'), settle('a', 'error', 2)], 'ok', ['b', 'a']],
  [[settle('a', 'error'), settle('a', 'ok', 1)], 'ok', ['b']],
  [[settle('z', 'error', 1)], 'unknown', ['a', 'b']],
])('the late results %j leave a call %s, in an open step or a closed one', (facts, status, doubts) => {
  const earlier = { ...twoLost, messages: [{ role: 'user', content: 'Go' }] };
  for (const thread of [earlier, closed(earlier)]) {
    const after = apply(thread, facts);
    expect([statuses(after), after.doubts.map(({ ref }) => ref)]).toEqual([[status, 'unknown'], doubts]);
  }
});

test('a write that is known to have happened is not doubted or reopened, and its doubt goes with the step', () => {
  const thread = apply(twoLost, [settle('a', 'ok')]);
  const after = apply(thread, [
    { type: 'doubt.raised', doubt: doubt('a') },
    { type: 'call.reopened', ref: 'a' },
  ]);
  expect(after).toEqual(thread);
  expect(closed(after).doubts).toEqual([doubt('b')]);
  const again = apply(twoLost, [{ type: 'doubt.raised', doubt: doubt('a') }]);
  expect(again.doubts).toEqual([doubt('b'), doubt('a')]);
});

const resolve = (thread, id, resolution) => decided(thread, { type: 'user.resolved', id, by: 'ann', resolution });
test.each([
  [{ result: 'Paid' }, { status: 'ok', text: 'Paid' }],
  [{ result: { n: 1 } }, { status: 'ok', text: '{"n":1}' }],
  [{ error: 'No' }, { status: 'error', text: 'No' }],
  [{ retry: true }, { status: 'error', text: expect.stringMatching('may be made again') }],
])('the resolution %j settles its own call', (resolution, result) => {
  expect(resolve(twoLost, 'b-u1', resolution)).toEqual([{ type: 'call.settled', ref: 'b', result, by: 'ann' }]);
  expect(resolve(twoLost, 'z-u1', resolution)).toEqual([]);
});

test.each([undefined, null, 'yes', {}, { error: 1 }, { retry: 'yes' }])('%j is no resolution', (resolution) => {
  expect(resolve(twoLost, 'b-u1', resolution)).toEqual([]);
});

const asking = (request) => threadOf([pay('a', { status: 'asking', request })]);
test.each([
  [{ result: 1 }, { approved: true, value: 1 }],
  [{ error: 'No' }, { approved: false, reason: 'No' }],
  [{ retry: true }, { approved: false, retry: true }],
])('a tool that asks what became of a write is told %j, and cannot be approved', (resolution, answer) => {
  const thread = asking({ kind: 'unknown', asker: { state: null } });
  expect(resolve(thread, 'a-1', resolution)).toEqual([
    { type: 'call.answered', ref: 'a', answer: { ...answer, by: 'ann' } },
  ]);
  expect(decided(thread, { type: 'user.approved', id: 'a-1' })).toEqual([]);
  expect(resolve(asking({ kind: 'approval' }), 'a-1', resolution)).toEqual([]);
});

test('an approval counts up to the moment of expiry, and only under its own id', () => {
  const thread = asking({ kind: 'approval', expiresAt: 5 });
  const approve = (id, at) => decided(thread, { type: 'user.approved', id, at });
  const refusal = { answer: { approved: false, reason: expect.stringMatching('expired') } };
  expect(approve('a-1', 5)).toMatchObject([{ answer: { approved: true } }]);
  expect([approve('a-0', 5), expired(thread, 5)]).toEqual([[], []]);
  for (const facts of [approve('a-1', 6), expired(thread, 6)]) expect(facts).toMatchObject([refusal, {}]);
});

test('an interrupted step keeps its results, doubts its running writes, and skips the rest', () => {
  const running = { status: 'running', approval: {} };
  const thread = threadOf([
    lost('a', { result: found }),
    pay('b', running),
    pay('c', { ...running, effect: 'read' }),
    pay('d', { approval: {} }),
    pay('e'),
  ]);
  expect(statuses(thread)).toEqual(['ok', 'unknown', 'skipped', 'skipped', 'skipped']);
  expect(statuses(apply(thread, abandoned(thread, 'why')))).toEqual(['ok', 'unknown', 'error', 'skipped', 'skipped']);
  expect(withdrawn(thread)).toMatchObject([{ ref: 'd', result: { status: 'skipped' } }]);
  expect(recovered(thread)).toMatchObject([
    { ref: 'b' },
    { doubt: { halts: true } },
    { type: 'call.reopened', ref: 'c' },
  ]);
});

test('a fork keeps doubts, starts open calls afresh, and asks only before writes that it could repeat', () => {
  const denied = lost('c', { name: 'mail', result: result('denied') });
  const source = threadOf([lost('a'), denied, pay('b', { name: 'ship' })], [doubt('a', { halts: true })]);
  const whole = forkOf(source, 'r');
  expect(whole).toMatchObject({ askFor: ['ship'], doubts: source.doubts, ending: null });
  expect(callsOf(whole).map(({ ref, status }) => `${ref} ${status}`)).toEqual(['a settled', 'c settled', 'r2 new']);
  const { askFor, doubts, ending } = forkOf(source, 'r', []);
  expect([askFor, doubts, ending]).toEqual([['pay', 'ship'], [doubt('a')], { status: 'done' }]);
  expect(forkOf(closed(threadOf([])), 'r').ending).toEqual({ status: 'done' });
  expect(forkOf(closed(source), 'r').ending).toBeNull();
});
