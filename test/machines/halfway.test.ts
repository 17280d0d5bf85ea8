// Calls that stop between attempts: what the model is told, and whether they count as writes.
import { expect, test } from 'vitest';
import { apply } from '../../machines/facts.ts';
import { abandoned, recovered, withdrawn } from '../../machines/outcomes.ts';
import { callsOf, NEW_THREAD, NO_USAGE } from '../../machines/thread.ts';

const CALL = { id: 'c', ref: 'r', name: 'a', args: {}, effect: 'write', status: 'ready', attempt: 0, asks: 0 };
const threadWith = (call) => ({ ...NEW_THREAD, step: { reply: { text: '' }, calls: [{ ...CALL, ...call }] } });
const asking = { status: 'asking', attempt: 1, request: { asker: { soFar: 'One of two is paid.' } } };

test.each([
  [{ resumable: true }, [], 'skipped', 'Not run: why.'],
  [{ resumable: true, attempt: 1 }, [], 'unknown', expect.stringContaining('Do not repeat it')],
  [asking, [], 'error', 'Stopped halfway: why. One of two is paid.'],
  [{ effect: 'idempotent' }, [], 'skipped', 'Not run: why.'],
  [{ effect: 'idempotent', status: 'running', attempt: 1 }, ['r'], 'skipped', 'Not run: why.'],
  [{ effect: 'idempotent', status: 'running', attempt: 2 }, ['r'], 'error', 'Interrupted: why.'],
])('the call %j, with %j unstarted, is given up as %s', (call, unstarted, status, text) => {
  const thread = threadWith(call);
  expect(apply(thread, abandoned(thread, 'why', unstarted)).messages[0].calls[0].result).toEqual({ status, text });
});

test('a new message withdraws an unused approval, also of a call that was tried before', () => {
  const statuses = [{ resumable: true }, { effect: 'idempotent', attempt: 1 }, { resumable: true, attempt: 1 }].map(
    (call) => withdrawn(threadWith({ ...call, approval: {} }))[0]?.result.status,
  );
  expect(statuses).toEqual(['skipped', 'error', undefined]);
});

test('a resumable call is entered again after a crash, but only if the store vouches for it', () => {
  const thread = threadWith({ resumable: true, status: 'running', attempt: 1 });
  const statuses = [true, false].map((vouched) => callsOf(apply(thread, recovered(thread, vouched)))[0].status);
  expect(statuses).toEqual(['ready', 'settled']);
});

test('a write that failed before it started did not write', () => {
  const thread = threadWith({ status: 'settled', result: { status: 'error', text: '' } });
  expect(apply(thread, [{ type: 'step.closed' }]).messages[0].calls[0]).not.toHaveProperty('wrote');
});

test("a call's running total counts once, and a watcher's last note is kept", () => {
  const charged = (cost, note) => ({ type: 'call.charged', ref: 'r', total: { ...NO_USAGE, cost }, note });
  const { run } = apply(threadWith({}), [charged(2, 'First'), charged(5)]);
  expect([run.usage.cost, run.note]).toEqual([5, 'First']);
});
