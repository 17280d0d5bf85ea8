import { createAgent, memory, tool } from 'agentchart';
import { scriptedModel } from 'agentchart/testing';
import { expect, test, vi } from 'vitest';

test('the loser of a race to approve does not report on the call that the winner is making', async () => {
  const store = memory();
  const [entered, mayReturn] = [Promise.withResolvers(), Promise.withResolvers()];
  const run = vi.fn(() => {
    entered.resolve();
    return mayReturn.promise;
  });
  const agent = createAgent({
    model: scriptedModel(({ messages }) =>
      messages.length === 1 ? { calls: [{ name: 'pay', args: {} }] } : { text: messages[1].calls[0].result.status },
    ),
    tools: { pay: tool({ description: 'Pay.', input: { type: 'object' }, approval: true, key: () => 'A1', run }) },
    store,
  });
  const [{ id }] = (await agent.thread('t').send('Pay.')).pending;

  // As over a network, the loser hears of its conflict only when it is about to start the call.
  const slow = { ...store, append: (...args) => entered.promise.then(() => store.append(...args)) };
  const read = vi.spyOn(slow, 'read');
  const loser = agent.with({ store: slow }).thread('t').approve(id);
  await vi.waitFor(() => expect(read).toHaveBeenCalled(), { interval: 1 });
  const winner = agent.thread('t').approve(id);
  await vi.waitFor(() => expect(read.mock.calls.length).toBeGreaterThan(4), { interval: 1, timeout: 10_000 });

  expect(await store.key('["pay","A1"]')).toBeDefined();
  mayReturn.resolve('Paid.');
  expect(await winner).toMatchObject({ status: 'done', text: 'ok' });
  expect(await loser).toHaveProperty('ignored');
  expect(run).toHaveBeenCalledOnce();
});
