import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { sleep } from '../../src/clock.ts';
import { createAgent, tool } from '../../src/index.ts';
import { play, scriptedModel } from '../../src/testing/index.ts';

const real = vi.fn();
const stub = (options) => tool({ description: '', input: z.object({ id: z.string() }), run: real, ...options });
const agent = createAgent({
  model: scriptedModel(real),
  store: { read: real, append: real, renew: real, key: real, list: real, delete: real },
  context: real,
  tools: {
    find: stub({ effect: 'read', retries: 1 }),
    pay: stub({ key: ({ id }) => id, reconcile: real, parallel: true }),
    wipe: stub({ approval: true }),
  },
});

const reply = (...names) => ({ type: 'reply', calls: names.map((name) => ({ name, args: { id: 'A' } })) });
const on = (call, type, rest = {}) => ({ type, call, ...rest });
const returns = (call) => on(call, 'returns', { text: `r${call}` });
const crash = (state) => ({ type: 'crash', state });
const cancel = (state) => ({ type: 'cancel', state });

test.each([
  ['an answer', [{ type: 'modelFails', retryable: true }, reply()], [], 'done'],
  ['a failed model', [{ type: 'modelFails', retryable: false }], [], 'failed'],
  ['a retry', [reply('find'), on(0, 'fails'), returns(0), reply()], ['ok'], 'done'],
  ['a call in mid-run', [reply('find', 'find'), returns(1)], ['pending', 'ok'], undefined],
  ['timeouts', [reply('find', 'find'), on(0, 'timesOut'), on(0, 'timesOut')], ['error', 'pending'], undefined],
  ['a wait', [reply('wipe')], [], 'waiting'],
  ['decisions', [reply('wipe', 'wipe'), on(1, 'deny'), on(0, 'approve'), returns(0), reply()], ['ok'], 'done'],
  ['two calls with one key', [reply('pay', 'pay'), returns(0), reply()], ['ok'], 'done'],
  ['a found write', [reply('pay'), on(0, 'throws'), on(0, 'reconciles', { text: 'paid' }), reply()], ['ok'], 'done'],
  ['a crash in a write', [reply('pay'), crash('execute'), on(0, 'reconciles')], ['unknown'], 'waiting'],
  [
    'a retry after a crash',
    [
      reply('pay'),
      crash('execute'),
      on(0, 'reconciles'),
      on(0, 'resolve', { resolution: { retry: true } }),
      returns(0),
    ],
    ['ok'],
    undefined,
  ],
  ['a crash after a write', [reply('pay'), returns(0), crash('think'), reply()], ['ok'], 'done'],
  ['a cancel in a write', [reply('pay'), cancel('execute')], ['unknown'], 'stopped'],
  ['a cancel of an answer', [reply(), cancel('validate')], [], 'stopped'],
  ['a cancel while waiting', [reply('wipe'), cancel('approve')], [], 'stopped'],
])('%s is played with no real model, tool or store', async (_, moves, statuses, status) => {
  const { calls, result, stoppedAt } = await play(agent, { moves });
  expect([calls.map((call) => call.status), result?.status, stoppedAt]).toEqual([statuses, status, undefined]);
  expect(real).not.toHaveBeenCalled();
});

test.each([
  ['deny', 'think'],
  ['ask', 'approve'],
])('a script stops where a slow policy now says %s', async (permission, state) => {
  const mended = agent.with({ policy: ({ context }) => sleep(5).then(() => context.permission) });
  const played = await play(mended, { context: { permission }, moves: [reply('pay'), returns(0), reply()] });
  expect(played).toMatchObject({ calls: [], context: { permission }, stoppedAt: { index: 1, state } });
});

test('something other than a script is refused', async () => {
  await expect(play(agent, [reply()])).rejects.toThrow('takes a script with `moves`');
});
