// What a thread counts and keeps as its facts add up.
import { expect, test } from 'vitest';
import { apply } from '../../machines/facts.ts';
import { forkOf } from '../../machines/fork.ts';
import { decided, doubtOf, recovered } from '../../machines/outcomes.ts';
import { resultOf } from '../../machines/result.ts';
import { NEW_THREAD, NO_USAGE } from '../../machines/thread.ts';

const usage = Object.fromEntries(Object.keys(NO_USAGE).map((name) => [name, 1]));
const call = (name) => ({ id: name, ref: name, name, args: {} });

/** The facts of a step of writes, given as `{ name: status }`. */
const step = (results) => [
  { type: 'model.replied', reply: { text: '' }, calls: Object.keys(results).map(call), usage },
  ...Object.entries(results).map(([ref, status]) => ({
    type: 'call.checked',
    ref,
    verdict: { effect: 'write', result: { status, text: 'Same.' } },
  })),
  { type: 'step.closed' },
];
const after = (...steps) => apply(NEW_THREAD, steps.flatMap(step));

test('usage adds up, and a result has its own list of messages', () => {
  const thread = after({ a: 'ok' });
  expect(thread.run.usage).toEqual(usage);
  expect(resultOf('t', thread).messages).not.toBe(thread.messages);
});

test.each([
  [[{ a: 'error' }, { a: 'error' }], { from: 0, stale: 1, failing: 2 }],
  [[{ a: 'error' }, { b: 'error' }], { from: 0, stale: 0, failing: 2 }],
  [[{ a: 'error' }, { b: 'ok', c: 'error' }], { from: 1, stale: 0, failing: 0 }],
])('the steps %j count as %j', (steps, progress) => {
  expect(after(...steps).progress).toEqual(progress);
});

test('a crash drops a reply that had not ended, with its early reads', () => {
  const thread = apply(NEW_THREAD, [{ type: 'call.streamed', call: call('a') }]);
  expect(apply(thread, recovered(thread))).toEqual(NEW_THREAD);
});

test('a retry reopens the write that a crash interrupted', () => {
  const doubt = { ...doubtOf({ ...call('a'), attempt: 1 }), halts: true };
  const retry = { type: 'user.resolved', id: doubt.id, resolution: { retry: true } };
  expect(decided({ ...NEW_THREAD, doubts: [doubt] }, retry)).toStrictEqual([{ type: 'call.reopened', ref: 'a' }]);
});

test('a fork asks before a hidden write that failed, since it may have done something', () => {
  expect(forkOf(after({ a: 'error' }), 'r', []).askFor).toEqual(['a']);
});
