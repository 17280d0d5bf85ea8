// Single steps of the chart, from places that the search does not reach.
import { chart } from 'agentchart';
import { expect, test } from 'vitest';
import { initialTransition, transition } from 'xstate';
import { sameJson } from '../../machines/equal.ts';
import { apply } from '../../machines/facts.ts';
import { prompted } from '../../machines/outcomes.ts';
import { callsOf, NEW_THREAD, NO_USAGE } from '../../machines/thread.ts';
import { VERDICTS, WIDE } from './scenarios.ts';

/** The snapshot after the events, with the names of the last step's actions. */
function after(events, settings = {}) {
  const facts = prompted(NEW_THREAD, 'r', 'Go', false);
  const opening = { threadId: 't', settings: { ...WIDE.settings, ...settings }, thread: NEW_THREAD, facts };
  const step = ([snapshot], event) => transition(chart, snapshot, event);
  const [{ value, context }, actions] = events.reduce(step, initialTransition(chart, opening));
  return { value, context, calls: callsOf(context), actions: actions.map(({ type }) => type) };
}

const call = (name, ref = name) => ({ id: ref, ref, name, args: {} });
const reply = (calls, verdicts = VERDICTS, more = {}) => [
  { type: 'model.replied', reply: { text: 'Hm.', ...more }, calls, usage: { ...NO_USAGE, inputTokens: 5, cost: 5 } },
  { type: 'reply.checked', verdicts },
];
const settled = (ref, status, attempt = 1) => ({ type: 'call.settled', ref, attempt, result: { status, text: '' } });
const wrote = (content, id) => ({ type: 'user.wrote', content, id });
const failed = (more) => ({
  type: 'model.failed',
  failure: { code: 'server', message: 'Busy', retryable: true, ...more },
});
const [SAVED, WOKE] = [{ type: 'step.saved' }, { type: 'backoff.ended' }];
const READ = [...reply([call('read')]), settled('read', 'ok')];

test('a report from an attempt that is over changes nothing', () => {
  const events = [...reply([call('flaky'), call('read')]), settled('flaky', 'error'), settled('read', 'ok')];
  const deferred = { type: 'call.deferred', ref: 'flaky', attempt: 1, verdict: VERDICTS.read };
  for (const stale of [
    settled('flaky', 'ok'),
    settled('flaky', 'error'),
    settled('none', 'ok'),
    deferred,
    { ...deferred, ref: 'read' },
  ]) {
    expect(after([...events, stale]).context).toEqual(after(events).context);
  }
});

test('unknown outcomes are looked up one at a time, and nothing starts or asks meanwhile', () => {
  const traced = { ...VERDICTS.traced, parallel: true };
  const calls = [call('traced', 'a'), call('traced', 'b'), call('read')];
  const first = [...reply(calls, { a: traced, b: traced, read: VERDICTS.put }), settled('a', 'unknown')];
  expect(after(first).actions).toContain('findOutcome');
  const both = [...first, settled('b', 'unknown')];
  expect(after(both)).toMatchObject({ context: { searching: 'a' }, calls: [{}, {}, { status: 'ready' }] });
  expect(after([...both, { type: 'doubt.searched', ref: 'a' }]).context.searching).toBe('b');
});

test('a person is asked only when no call is running', () => {
  const asks = { type: 'call.deferred', ref: 'asker', attempt: 1, verdict: VERDICTS.gated };
  const events = [...reply([call('asker'), call('read'), call('flaky')]), asks];
  expect(after(events).value).toBe('execute');
  expect(after([...events, settled('read', 'ok'), settled('flaky', 'ok')]).value).toBe('approve');
});

test('a key that another call holds makes the write wait for a person', () => {
  const held = { type: 'call.deferred', ref: 'pay', attempt: 1, verdict: VERDICTS.pay, keyHolder: 'other' };
  expect(after([...reply([call('pay')]), held])).toMatchObject({
    value: 'reconcile',
    context: { doubts: [{ ref: 'other' }] },
  });
});

test('early reads count against the limit on calls, with those of earlier steps', () => {
  const streamed = (ref) => ({ type: 'call.streamed', call: call('read', ref), verdict: VERDICTS.read });
  const { calls } = after([...READ, SAVED, streamed('a'), streamed('b')], { maxToolCalls: 2 });
  expect(calls).toMatchObject([{ status: 'running' }, { result: { status: 'skipped' } }]);
});

test('messages get ids of their own, and each is read once', () => {
  const events = [...READ, wrote('a'), wrote('b'), wrote('c', 'mine')];
  const { context } = after(events);
  expect(
    after([...events, SAVED])
      .context.messages.slice(2)
      .map(({ content }) => content),
  ).toEqual(['a', 'b', 'c']);
  expect(apply(context, [{ type: 'inbox.read', ids: ['mine'] }]).inbox).toMatchObject([
    { content: 'a' },
    { content: 'b' },
  ]);
});

test('a message from another process withdraws an unused approval, and a late result does not', () => {
  const events = [...reply([call('read'), call('gated')]), { type: 'user.approved', id: 'gated-1' }];
  const statusAfter = (fact) => after([...events, { type: 'journal.grew', facts: [fact] }]).calls[1].status;
  expect(statusAfter({ type: 'message.received', id: 'm', content: 'Wait' })).toBe('settled');
  expect(statusAfter(settled('old', 'ok'))).toBe('ready');
});

test('a reply clears the count of failures, and a wait of a minute is the longest', () => {
  expect(after([failed(), WOKE, ...READ]).context.failures).toBe(0);
  expect(
    [60_000, 60_001].map((retryAfterMs) => after([failed({ retryAfterMs }), WOKE], { windows: [null] }).value),
  ).toEqual(['think', 'finish']);
});

test.each([{ maxTokens: 5 }, { maxCost: 5 }])('a wrap-up at %j is for the budget', (limit) => {
  expect(after([...READ, SAVED], { ...limit, wrapUp: true }).context.wrappingUp).toBe('budget');
});

test('neither a paused reply nor a useful step earns a warning', () => {
  for (const events of [reply([], {}, { paused: true }), READ]) {
    const { messages, progress } = after([...events, SAVED], { noProgress: 1 }).context;
    expect([messages.length, progress.failing]).toEqual([2, 0]);
  }
});

test.each([
  [{}, []],
  [{}, 1],
  [1, {}],
  [{}, null],
  ['ab', { 0: 'a', 1: 'b' }],
  [{ 0: 'a' }, 'a'],
])('%j is not %j', (a, b) => {
  expect(sameJson(a, b)).toBe(false);
});

test('a parallel write does not start past a doubt, while another still runs', () => {
  const pay = { ...VERDICTS.pay, parallel: true };
  const calls = [call('other'), call('pay', 'a'), call('pay', 'b')];
  const events = [
    ...reply([call('pay')]),
    settled('pay', 'unknown'),
    SAVED,
    ...reply(calls, { other: pay, a: pay, b: pay }),
  ];
  expect(after(events).calls.map(({ status }) => status)).toEqual(['running', 'ready', 'ready']);
});

test('only a read starts early, only a failure is retried, and only a limit ends in a wrap-up', () => {
  expect(after([{ type: 'call.streamed', call: call('pay'), verdict: VERDICTS.pay }]).calls[0].status).toBe('ready');
  expect(after([...reply([call('flaky')]), settled('flaky', 'ok')]).value).toBe('observe');
  expect(after([...READ, SAVED], { wrapUp: true }).context.wrappingUp).toBeNull();
});

test.each([
  [{ type: 'user.cancelled' }, 'the run was stopped (cancelled)'],
  [{ type: 'run.broke', error: { code: 'store', message: 'Full' } }, 'the run failed'],
])('after %j the model is told why its calls did not finish', (event, why) => {
  const { calls } = after([...reply([call('read'), call('pay')]), event]).context.messages[1];
  expect(calls.map(({ result }) => result.text)).toEqual([`Interrupted: ${why}.`, `Not run: ${why}.`]);
});

test('a step waits for its search, and takes the result that it finds', () => {
  const events = [...reply([call('traced')]), settled('traced', 'unknown')];
  const found = { type: 'doubt.searched', ref: 'traced', result: { status: 'ok', text: 'Found.' } };
  expect(after(events).value).toBe('execute');
  expect(after([...events, found]).context.messages[1].calls).toMatchObject([{ result: found.result }]);
  const twice = [...reply([call('traced')]), settled('traced', 'unknown'), { type: 'run.restored' }];
  const { context } = after(twice);
  const thread = { ...context, doubts: context.doubts.map((doubt) => ({ ...doubt, halts: true })) };
  expect(after([...twice, { type: 'thread.recalled', thread, facts: [], settings: context.settings }]).value).toBe(
    'execute',
  );
});

test('an answer that a crash left unchecked is checked, not asked for again', () => {
  const events = [reply([])[0], { type: 'run.restored' }];
  const { context } = after(events);
  expect(
    after([...events, { type: 'thread.recalled', thread: context, facts: [], settings: context.settings }]).value,
  ).toBe('validate');
});

test.each(['user.approved', 'user.denied', 'approval.expired'])('%s on one request asks anew for the other', (type) => {
  const asked = reply([call('gated', 'a'), call('gated', 'b')], { a: VERDICTS.gated, b: VERDICTS.gated });
  const { value, actions } = after([...asked, { type, id: 'a-1' }]);
  expect([value, actions]).toEqual(['approve', ['endEffect', 'publish', 'awaitPerson']]);
});
