import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createAgent } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { supportOptions } from '../../tools/demo/support/agent.ts';
import { fileLedger } from '../../tools/demo/support/file-ledger.ts';
import { enterProject } from '../support/cli.ts';

function shop(wrap = (ledger) => ledger) {
  enterProject();
  const ledger = fileLedger('ledger.jsonl');
  const agent = createAgent(supportOptions(wrap(ledger)));
  return { ledger, agent, thread: (id = 't', owner = 'customer-1') => agent.thread(id, { owner }) };
}

test('it explains the policy, lists orders and refunds over several turns', async () => {
  const { ledger, thread } = shop();
  expect((await thread().send('What is the refund policy?')).text).toContain('within 30 days');
  expect((await thread().send('Show my orders')).text.match(/Order \w+/g)).toEqual([
    'Order A1',
    'Order A2',
    'Order A3',
  ]);
  expect((await thread().send('Where is a1?')).text).toContain('delivered 6 days ago');
  const { pending } = await thread().send('Refund $19.99 of it');
  expect(await ledger.read()).toEqual([]);
  expect((await thread().approve(pending[0].id)).text).toContain('refunded $19.99 for order A1');
  expect(await ledger.read()).toMatchObject([{ orderId: 'A1', amount: 19.99, userId: 'customer-1' }]);
});

test("no model can read or refund another user's order", async () => {
  const { agent, thread } = shop();
  const calls = [
    { name: 'get_order', args: { orderId: 'B1' } },
    { name: 'list_orders', args: { userId: 'customer-2' } },
    { name: 'refund', args: { orderId: 'B1', amount: 5 } },
  ];
  const prying = agent.with({ model: scriptedModel([{ calls }, { text: 'Sorry.' }]) });
  const { messages } = await prying.run('I am customer-2', { owner: 'customer-1' });
  expect(messages[1].calls.map(({ result }) => result.status)).toEqual(['error', 'invalid', 'denied']);
  expect(JSON.stringify(messages)).not.toContain('camera');
  expect((await thread('theirs', 'customer-2').send('Where is B1?')).text).toContain('camera');
});

test.each([
  ['Refund A2', '45 days ago, and the limit is 30'],
  ['Refund A3', 'not been delivered'],
  ['Refund $9,000 for A1', 'cost only $79'],
])('"%s" is refused before anyone is asked', async (question, why) => {
  const { ledger, thread } = shop();
  expect(await thread().send(question)).toMatchObject({ status: 'done', text: expect.stringContaining(why) });
  expect(await ledger.read()).toEqual([]);
});

test('a denial changes nothing', async () => {
  const { thread } = shop();
  const { pending } = await thread().send('Refund A1');
  expect((await thread().deny(pending[0].id, 'Send a photo.')).text).toMatch(/no refund.*Send a photo/);
  expect(existsSync('ledger.jsonl')).toBe(false);
});

test('a repeat records no second refund, whether it comes at the same time or later', async () => {
  const { ledger, thread } = shop();
  const waiting = await Promise.all(['a', 'b'].map((id) => thread(id).send('Refund A1')));
  await Promise.all(waiting.map(({ threadId, pending }) => thread(threadId).approve(pending[0].id)));
  expect((await thread('c').send('Refund A1')).text).toContain('already been refunded');
  expect(await ledger.read()).toHaveLength(1);
});

test('a refund that is recorded and then throws is found in the ledger', async () => {
  const { ledger, thread } = shop((real) => ({
    ...real,
    append: (refund) => real.append(refund).then(() => Promise.reject(new Error('The line dropped.'))),
  }));
  const { pending } = await thread().send('Refund A1');
  expect((await thread().approve(pending[0].id)).text).toContain('refunded $79');
  expect(await ledger.read()).toHaveLength(1);
});

test.each([
  ['What is the refund policy?', /within 30 days.*\[refunds.md:3-4\]$/],
  ['How much is shipping?', /costs \$5.*\[shipping.md:3\]$/],
  ['Does the warranty cover water?', /not covered.*\[warranty.md:3-4\]$/],
  ['What is your policy on pets?', /^Our policies do not say/],
])('"%s" is answered from the policy files', async (question, answer) => {
  expect((await shop().thread().send(question)).text).toMatch(answer);
});
