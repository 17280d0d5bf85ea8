import { describe, expect, test, vi } from 'vitest';
import { anyTool, call, calling, DONE, never, scripted, statusesIn } from '../support/agents.ts';

const echo = anyTool(({ n }) => n, { effect: 'read' });
const counting =
  (extra = {}) =>
  ({ messages }) => ({ ...calling(call('echo', { n: messages.length })), ...extra });

test('maxSteps counts replies, and is 25 by default', async () => {
  const { agent } = scripted(counting(), { tools: { echo }, limits: { maxSteps: undefined } });
  expect(await agent.run('Go')).toMatchObject({ status: 'stopped', reason: 'maxSteps', steps: 25 });
});

test('an answer in the last step is done', async () => {
  const { agent } = scripted([calling(call('echo')), DONE], { tools: { echo }, limits: { maxSteps: 2 } });
  expect((await agent.run('Go')).status).toBe('done');
});

test('calls past maxToolCalls do not run', async () => {
  const replies = [calling(call('echo', { n: 1 })), calling(call('echo', { n: 2 }), call('echo', { n: 3 }))];
  const result = await scripted(replies, { tools: { echo }, limits: { maxToolCalls: 2 } }).agent.run('Go');
  expect([result.reason, statusesIn(result)]).toEqual(['maxToolCalls', ['ok', 'ok', 'skipped']]);
});

test.each([{ maxTokens: 2500 }, { maxCost: 0.005 }])('%j is a budget', async (limits) => {
  const usage = { inputTokens: 900, cachedTokens: 400, outputTokens: 100 };
  const prices = { input: 2, cachedInput: 0.5, output: 8 };
  const result = await scripted(counting({ usage }), { tools: { echo }, limits, prices }).agent.run('Go');
  expect(result).toMatchObject({ reason: 'budget', steps: 3, usage: { inputTokens: 2700, cachedTokens: 1200 } });
  expect(result.usage.cost).toBeCloseTo(0.006, 9);
});

test.each([
  ['a model', never],
  ['a tool', () => calling(call('hang'))],
  ['a loop that never waits', counting()],
])('timeoutMs stops %s', async (_, script) => {
  const { agent } = scripted(script, {
    tools: { echo, hang: anyTool(never) },
    limits: { timeoutMs: 30, maxSteps: 1e9 },
  });
  expect((await agent.run('Go')).reason).toBe('timeout');
});

test('wrapUp buys one reply without tools, and the run stays stopped', async () => {
  const script = (request) =>
    request.toolChoice === 'none' ? { text: 'So far: 1.', calls: [call('echo')] } : counting()(request);
  const result = await scripted(script, { tools: { echo }, limits: { maxSteps: 1 }, wrapUp: true }).agent.run('Go');
  expect(result).toMatchObject({ status: 'stopped', reason: 'maxSteps', text: 'So far: 1.' });
  expect(statusesIn(result)).toEqual(['ok']);
});

test.each([0, -1, Number.NaN, Infinity, 1.5, '5', null])('a limit of %s is refused at once', (maxSteps) => {
  expect(() => scripted([], { limits: { maxSteps } })).toThrow(/limits.maxSteps must be a positive/);
});

test.each([
  [{ limits: { maxTurns: 3 } }, /no limit "maxTurns"/],
  [{ limits: { maxCost: 1 } }, /needs prices/],
  [{ polcy: () => 'deny' }, /no option "polcy"/],
  [{ tools: { pay: anyTool(() => {}, { retries: 1 }) } }, /cannot have retries/],
  [{ tools: { pay: anyTool(() => {}, { effect: 'Read' }) } }, /must be "read"/],
])('a wrong option is refused at once: %#', (options, message) => {
  expect(() => scripted([], options)).toThrow(message);
});

describe('no progress', () => {
  const same = () => calling(call('echo', { n: 1 }));

  test('is three steps with nothing new, with a warning before the last', async () => {
    const { agent, requests } = scripted(same, { tools: { echo } });
    expect(await agent.run('Go')).toMatchObject({ reason: 'noProgress', steps: 4 });
    expect(requests.map(({ messages }) => messages.at(-1).note)).toEqual([undefined, undefined, undefined, true]);
  });

  test('sees through cycles and the order of keys', async () => {
    const cycle = [{ n: 1, m: 1 }, { n: 2 }, { m: 1, n: 1 }, { n: 2 }, { n: 1, m: 1 }];
    const { agent } = scripted(
      cycle.map((args) => calling(call('echo', args))),
      { tools: { echo } },
    );
    expect(await agent.run('Go')).toMatchObject({ reason: 'noProgress', steps: 5 });
  });

  test('is also five steps in which every call failed', async () => {
    expect(await scripted(counting()).agent.run('Go')).toMatchObject({ reason: 'noProgress', steps: 5 });
  });

  test.each([
    ['a result that changes', anyTool(() => Math.random())],
    ['a polling tool', { ...echo, polls: true }],
  ])('is not %s', async (_, tool) => {
    expect((await scripted(same, { tools: { echo: tool } }).agent.run('Go')).reason).toBe('maxSteps');
  });

  test('is forgotten after a new write', async () => {
    const reads = [1, 2, 3].map((n) => calling(call('echo', { n })));
    const save = anyTool(vi.fn(), { effect: 'write' });
    const { agent } = scripted([...reads, calling(call('save')), ...reads, DONE], { tools: { echo, save } });
    expect((await agent.run('Go')).status).toBe('done');
  });
});
