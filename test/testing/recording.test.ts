import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { beforeEach, expect, test } from 'vitest';
import { z } from 'zod';
import { createAgent, ModelError, tool } from '../../src/index.ts';
import { openai } from '../../src/providers/openai.ts';
import { record, replay } from '../../src/testing/recording.ts';
import { scriptedModel } from '../../src/testing/scripted-model.ts';
import { callOf, chatServer } from '../cli/chat-server.ts';
import { enterProject } from '../support/cli.ts';

const FILE = 'recordings/run.jsonl';
const KEY = 'sk-test-0123456789';

beforeEach(() => void enterProject());

const shop = (model, { status = 'shipped', description = 'Finds an order.', ...options } = {}) =>
  createAgent({
    model,
    tools: {
      lookup: tool({ description, input: z.object({ id: z.string() }), effect: 'read', run: () => ({ status }) }),
      refund: tool({
        description: 'Refunds.',
        input: z.object({}),
        approval: true,
        run: (_, { key }) => `paid ${key}`,
      }),
    },
    ...options,
  });

/** Looks up the order that the prompt names, with no id for the call. */
const clerk = scriptedModel(({ messages }) =>
  messages.length === 1
    ? { calls: [{ name: 'lookup', args: { id: messages[0].content } }] }
    : { text: `${messages[0].content} is on its way.` },
);

test('a run over HTTP replays with the server gone, and the key is not in the file', async () => {
  const { url, server, requests } = await chatServer(callOf('lookup', { id: 'A1' }), { content: 'Shipped.' });
  const prices = { input: 1, output: 2 };
  const live = await shop(record(openai('m', { baseURL: url, apiKey: KEY, api: 'chat', prices }), FILE)).run('A1?');
  server.close().closeAllConnections();
  expect(requests[0].headers.authorization).toContain(KEY);
  expect(readFileSync(FILE, 'utf8')).not.toContain(KEY);
  expect(live.usage.cost).toBeGreaterThan(0);
  expect(await shop(replay(FILE)).run('A1?')).toMatchObject({ status: 'done', text: 'Shipped.', usage: live.usage });
});

test('refs, minted ids and approvals are no change', async () => {
  const talk = async (model, by) => {
    const thread = shop(model).thread('t');
    return thread.approve((await thread.send('Refund')).pending[0].id, { by });
  };
  await talk(record(scriptedModel([{ calls: [{ name: 'refund' }] }, { text: 'Paid.' }]), FILE), 'ann');
  expect(await talk(replay(FILE), 'bob')).toMatchObject({ status: 'done', text: 'Paid.' });
});

test('runs at the same time replay in any order', async () => {
  const texts = (agent, ids) => Promise.all(ids.map(async (id) => (await agent.run(id)).text));
  const live = await texts(shop(record(clerk, FILE)), ['A', 'B', 'C', 'A']);
  expect(await texts(shop(replay(FILE)), ['A', 'C', 'B', 'A'])).toEqual(live.toReversed());
});

test.each([
  [{ status: 'lost' }, 'A1', /messages\[1\]\.calls\[0\]\.result\.text differs.*\n.*shipped.*\n.*lost/],
  [{ description: 'Finds.' }, 'A1', /tools\.lookup\.description differs/],
  [{ instructions: 'Be brief.' }, 'A1', /instructions differs.\n {2}recorded: ""\n {2}now: +"Be brief."/],
  [{}, `A${'2'.repeat(9000)}`, /messages\[0\]\.user differs/],
])('a change is shown in short: %o', async (change, prompt, difference) => {
  await shop(record(clerk, FILE)).run('A1');
  const { error } = await shop(replay(FILE), change).run(prompt);
  expect(error.message).toMatch(difference);
  expect(error.message.length).toBeLessThan(400);
});

test('a failure replays, and a request is answered only as often as it was recorded', async () => {
  const flaky = scriptedModel([new ModelError('server', 'Busy.', { retryAfterMs: 1 }), { text: 'Hello.' }]);
  await shop(record(flaky, FILE)).run('Hi');
  const [agent, events] = [shop(replay(FILE)), []];
  expect((await agent.run('Hi', { onEvent: (event) => events.push(event) })).text).toBe('Hello.');
  expect(events).toContainEqual({ type: 'error', error: { code: 'server', message: 'Busy.' } });
  expect((await agent.run('Hi')).error.message).toContain('has it only 2');
});

test('the file grows in step with the run', async () => {
  const sizeAfter = async (maxSteps) => {
    const model = scriptedModel(({ messages }) => ({
      calls: [{ name: 'lookup', args: { id: `${messages.length}` } }],
    }));
    await shop(record(model, FILE), { limits: { maxSteps } }).run('Go');
    return statSync(FILE).size;
  };
  expect((await sizeAfter(200)) / (await sizeAfter(20))).toBeLessThan(11);
});

test('a file that was saved again with a BOM and CRLF replays', async () => {
  await shop(record(clerk, FILE)).run('A1');
  writeFileSync(FILE, `\ufeff${readFileSync(FILE, 'utf8').replaceAll('\n', '\r\n')}\r\n`);
  expect((await shop(replay(FILE)).run('A1')).text).toBe('A1 is on its way.');
});

test('a missing, damaged or foreign file is named, and a foreign one is never replaced', async () => {
  expect(() => replay(FILE)).toThrow('there is no such file');
  await shop(record(clerk, FILE)).run('A1');
  const text = readFileSync(FILE, 'utf8');
  for (const damaged of [text.slice(0, -20), text.replace('"after":2', '"after":9')]) {
    writeFileSync(FILE, damaged);
    expect(() => replay(FILE)).toThrow('line 3 is damaged');
  }
  writeFileSync(FILE, '{"name":"shop"}');
  expect(() => replay(FILE)).toThrow('not a recording');
  expect(() => record(clerk, FILE)).toThrow('will not be replaced');
});
