import { createAgent, ModelError, ToolError } from 'agentchart';
import { openai } from 'agentchart/openai';
import { check } from 'agentchart/testing';
import { afterEach, expect, test, vi } from 'vitest';
import { chatServer } from '../cli/chat-server.ts';
import { anyTool, call, calling, DONE, gate, hastyClock, never, statusesIn, textsIn } from '../support/agents.ts';

afterEach(() => vi.useRealTimers());

const scriptedAs = (id, reply, options = {}) => ({ provider: 'scripted', id, reply: vi.fn(reply), ...options });
const failing = (code) => () => Promise.reject(new ModelError(code, 'No.'));
const withSpare = (model) => createAgent({ model: [model, scriptedAs('spare', async () => ({ text: 'spare' }))] });
const run = (agent, options = {}) => agent.run('Go', { clock: hastyClock(), ...options });
const later = (ms) => vi.setSystemTime(Date.now() + ms);

async function inRow(agent, times) {
  const results = [];
  while (results.length < times) results.push(await run(agent));
  return results;
}

const callingOnce = (work) =>
  createAgent({
    model: scriptedAs('caller', async ({ messages }) => (messages.length === 1 ? calling(call('work')) : DONE)),
    tools: { work },
  });

test('with the first of two providers dead, 50 runs finish and few requests go to it', async () => {
  const [dead, live] = [await chatServer(503), await chatServer({ content: 'Hello.' })];
  const agent = createAgent({ model: [dead, live].map(({ url }) => openai('scripted', { baseURL: url })) });
  later(0);
  expect((await inRow(agent, 50)).map(({ text }) => text)).toEqual(Array(50).fill('Hello.'));
  expect(dead.requests).toHaveLength(11);
});

test('after the cooldown one request is a trial, and an answer closes the breaker', async () => {
  const first = scriptedAs('first', failing('network'));
  const agent = withSpare(first);
  await inRow(agent, 3);
  first.reply.mockClear();
  later(10_000);
  await inRow(agent, 2);
  expect(first.reply).toHaveBeenCalledOnce();

  const trial = gate();
  first.reply.mockImplementation(trial.wait);
  later(10_000);
  const trying = run(agent);
  await trial.entered;
  expect((await run(agent.with({}))).text).toBe('spare');
  trial.open({ text: 'back' });
  expect([(await trying).text, (await run(agent)).text]).toEqual(['back', 'back']);
});

test('a trial that is cancelled proves nothing, and a later one is made', async () => {
  const first = scriptedAs('first', failing('server'));
  const agent = withSpare(first);
  await inRow(agent, 3);
  const cancel = new AbortController();
  first.reply.mockImplementationOnce(() => cancel.abort() ?? never()).mockResolvedValue({ text: 'back' });
  later(10_000);
  await run(agent, { signal: cancel.signal });
  expect((await run(agent)).text).toBe('spare');
  later(10_000);
  expect((await run(agent)).text).toBe('back');
});

test.each(['badRequest', 'refused', 'contextFull', 'auth', 'badReply'])('%s never opens a breaker', async (code) => {
  const first = scriptedAs('first', failing(code));
  const agent = withSpare(first);
  await inRow(agent, 6);
  first.reply.mockResolvedValue({ text: 'fine' });
  expect((await run(agent)).text).toBe('fine');
});

test('a request that makes the provider fail on every retry does not open it', async () => {
  const agent = withSpare(
    scriptedAs('first', async ({ messages }) =>
      messages[0].content === 'Go' ? failing('server')() : { text: 'fine' },
    ),
  );
  for (let round = 0; round < 3; round++) {
    await inRow(agent, 2);
    expect((await agent.run('Hello')).text).toBe('fine');
  }
});

test('a silent model counts, and the last model is always asked', async () => {
  const silent = scriptedAs('silent', never, { breaker: { failures: 1 } });
  await withSpare(silent)
    .with({ limits: { idleTimeoutMs: 1 } })
    .run('Go');
  expect(silent.reply).toHaveBeenCalledOnce();
  silent.reply.mockResolvedValue(DONE);
  expect((await run(createAgent({ model: silent }))).status).toBe('done');
});

test('a read falls back after its retries, and at once when its breaker is open', async () => {
  const work = vi.fn(() => Promise.reject(new Error('down')));
  const options = { effect: 'read', retries: 1, breaker: { failures: 2 }, fallback: () => 'cached' };
  const results = await inRow(callingOnce(anyTool(work, options)), 4);
  expect(results.flatMap(textsIn)).toEqual(Array(4).fill('cached'));
  expect(work).toHaveBeenCalledTimes(3);
});

test('a read that hangs falls back', async () => {
  const agent = callingOnce(anyTool(never, { effect: 'read', timeoutMs: 20, fallback: () => 'cached' }));
  expect(textsIn(await run(agent))).toEqual(['cached']);
});

test.each([
  ['skipped', undefined],
  ['ok', () => 'by the other bank'],
])('a write that failed never falls back, and with the breaker open is %s', async (status, fallback) => {
  const work = vi.fn(() => Promise.reject(new Error('down')));
  const agent = callingOnce(anyTool(work, { effect: 'write', breaker: { failures: 1 }, fallback }));
  expect((await inRow(agent, 2)).flatMap(statusesIn)).toEqual(['unknown', status]);
  expect(work).toHaveBeenCalledOnce();
});

test("ToolError does not open a tool's breaker", async () => {
  const agent = callingOnce(anyTool(() => Promise.reject(new ToolError('No such order.')), { breaker: true }));
  expect((await inRow(agent, 5)).flatMap(statusesIn)).toEqual(Array(5).fill('error'));
});

test('check runs no fallback', async () => {
  const fallback = vi.fn();
  const agent = callingOnce(anyTool(never, { effect: 'read', breaker: true, throttle: { rate: 1 }, fallback }));
  expect((await check(agent, { calls: { work: [{}] } })).ok).toBe(true);
  expect(fallback).not.toHaveBeenCalled();
});

test('runs share a limit on concurrency, and a write that is cancelled as it waits is not in doubt', async () => {
  const work = gate();
  const entered = vi.fn(work.wait);
  const agent = callingOnce(anyTool(entered, { effect: 'write', throttle: { concurrency: 1 } }));
  const first = agent.run('Go');
  await work.entered;
  const cancel = new AbortController();
  const second = await agent.run('Go', {
    signal: cancel.signal,
    onEvent: ({ type, tool }) => type === 'queued' && tool === 'work' && cancel.abort(),
  });
  expect([second.reason, second.unknown, statusesIn(second)]).toEqual(['cancelled', [], ['skipped']]);
  const third = agent.run('Go', { onEvent: ({ type }) => type === 'queued' && work.open('paid') });
  expect([await first, await third].flatMap(textsIn)).toEqual(['paid', 'paid']);
  expect(entered).toHaveBeenCalledTimes(2);
});

test('a call that times out frees its place, and waiting uses none of the timeout', async () => {
  const work = vi.fn(() => 'quick').mockImplementationOnce(never);
  const agent = callingOnce(anyTool(work, { effect: 'read', timeoutMs: 50, throttle: { concurrency: 1 } }));
  expect((await Promise.all([agent.run('Go'), agent.run('Go')])).flatMap(statusesIn)).toEqual(['error', 'ok']);
});

test('models that are given one throttle share its rate', async () => {
  const throttle = { rate: 2, perMs: 60_000 };
  const models = ['a', 'b'].map((id) => scriptedAs(id, async () => DONE, { throttle }));
  for (const model of models) await createAgent({ model }).run('Go');
  const cancel = new AbortController();
  const onEvent = ({ type, model }) => type === 'queued' && model === 'a' && cancel.abort();
  expect((await createAgent({ model: models[0] }).run('Go', { signal: cancel.signal, onEvent })).reason).toBe(
    'cancelled',
  );
  expect(models[0].reply).toHaveBeenCalledOnce();
});

test.each([
  [{ throttle: { concurrency: 0 } }, 'concurrency must be a positive whole number'],
  [{ throttle: { perMinute: 5 } }, 'has no "perMinute"'],
  [{ breaker: 3 }, 'takes { failures, cooldownMs }'],
  [{ fallback() {} }, 'only while a breaker is open'],
])('%j is refused at once', (options, message) => {
  expect(() => callingOnce(anyTool(never, options))).toThrow(message);
});
