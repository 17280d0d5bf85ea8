import { subagent } from 'agentchart/subagent';
import { expect, test } from 'vitest';
import { call, statusesIn } from '../support/agents.ts';
import { askingFor, firstId, shop } from '../support/shop.ts';

test('a command for later runs nothing until the thread is resumed', async () => {
  const { agent, requests, ledger } = shop();
  const thread = agent.thread('t');
  await thread.later.send('Refund', { id: 'm' });
  await thread.later.send('Refund', { id: 'm' });
  expect([requests, (await thread.read()).inbox]).toEqual([[], ['Refund']]);
  const id = firstId(await thread.resume());
  expect((await thread.later.approve(id, { args: { id: 'A1', amount: -1 } })).ignored).toMatch(/amount/);
  expect(await thread.later.approve(id)).toEqual({});
  expect((await thread.later.deny(id)).ignored).toBeDefined();
  expect(ledger).toEqual([]);
  await expect(thread.result({ signal: AbortSignal.abort() })).rejects.toThrow('abort');
  const [awaited, resumed] = await Promise.all([thread.result(), thread.resume({ unasked: true })]);
  expect([awaited, ledger.length]).toEqual([resumed, 1]);
});

test('a command for later that is refused throws', async () => {
  const { agent } = shop();
  await agent.thread('t', { owner: 'a' }).later.send('Refund');
  const stranger = agent.thread('t', { owner: 'b' });
  await expect(stranger.later.send('Mine')).rejects.toMatchObject({ code: 'forbidden' });
  expect(await stranger.result()).toMatchObject({ error: { code: 'forbidden' }, messages: [] });
  await expect(agent.thread('none').later.approve('x')).rejects.toMatchObject({ code: 'notFound' });
});

test('a resolution for later settles the business key', async () => {
  const run = () => Promise.reject(new Error('Lost the line.'));
  const { agent } = shop({ refund: { approval: false, key: ({ id }) => id, run } });
  const { unknown } = await agent.thread('t').send('Refund');
  await agent.thread('t').later.resolve(unknown[0].id, { result: 'Paid.' });
  expect(statusesIn(await agent.thread('u').send('Refund'))).toEqual(['duplicate']);
});

test("a message for later withdraws a sub-agent's request", async () => {
  const clerk = subagent(shop().agent, { description: 'Refunds.' });
  const { agent } = shop({ tools: { clerk }, script: askingFor(call('clerk', { task: 'Refund.' })) });
  await agent.thread('t').send('Refund');
  await agent.thread('t').later.send('Never mind');
  expect(await agent.threads({ status: 'waiting', subThreads: true })).toEqual([]);
});

test('a resume that nobody asked for fails a run whose context is lost, once', async () => {
  const { agent, ledger } = shop();
  const id = firstId(await agent.thread('t', { context: 'Ann' }).send('Refund'));
  const elsewhere = agent.with({}).thread('t');
  await elsewhere.later.approve(id);
  await elsewhere.resume({ unasked: true });
  const journal = await elsewhere.journal();
  expect((await elsewhere.result()).error.code).toBe('noContext');
  await elsewhere.resume({ unasked: true });
  expect([await elsewhere.journal(), ledger]).toEqual([journal, []]);
});
