import { HttpAgent } from '@ag-ui/client';
import { PROTOCOL_VERSION } from '@ag-ui/core';
import { EventSchemas } from '@ag-ui/core/schemas';
import { expect, test, vi } from 'vitest';
import { createAgent, ModelError, tool } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { puppet, refunder, serve, until } from './support.ts';

function clientOf({ origin }, content, user = 'ada') {
  const client = new HttpAgent({ url: origin, threadId: 't', headers: { 'x-user': user } });
  if (content) client.addMessage({ id: 'm1', role: 'user', content });
  return client;
}
const answer = (client, payload) =>
  client.runAgent({
    resume: client.pendingInterrupts.map(({ id }) => ({ interruptId: id, status: 'resolved', payload })),
  });
const said = ({ messages }) => messages.map(({ role, content }) => `${role}: ${content ?? ''}`);

test('the official client approves a call, with edited arguments', async () => {
  const { agent, ledger } = refunder();
  const server = await serve(agent, { mayApprove: () => true });
  const client = clientOf(server, 'Refund');
  await client.runAgent();
  const [call] = client.messages.at(-1).toolCalls;
  expect(client.pendingInterrupts).toMatchObject([{ reason: 'tool_call', toolCallId: call.id }]);
  expect(ledger).toEqual([]);

  await answer(client, { approved: true, editedArgs: { amount: 3 } });
  expect(ledger).toEqual([{ amount: 3, context: { secret: 'context of ada' } }]);
  expect(said(client)).toEqual(['user: Refund', 'assistant: ', 'tool: Paid.', 'assistant: Settled.']);

  const reloaded = clientOf(server);
  await reloaded.runAgent();
  expect(said(reloaded)).toEqual(said(client));
});

test('a bad answer to an interrupt is a RUN_ERROR that changes nothing, and a repeated one is safe', async () => {
  const { agent, ledger } = refunder();
  const server = await serve(agent, { mayApprove: () => true });
  async function run(resume) {
    const events = [];
    await clientOf(server, 'Refund').runAgent({ resume }, { onEvent: ({ event }) => void events.push(event) });
    for (const event of events) EventSchemas.parse(event);
    expect(events[0]).toMatchObject({ type: 'RUN_STARTED', protocolVersion: PROTOCOL_VERSION });
    return events.at(-1);
  }
  const [{ id }] = (await run()).outcome.interrupts;
  const good = { interruptId: id, status: 'resolved', payload: { approved: true } };
  for (const bad of [
    { interruptId: 'made-up' },
    { payload: 'yes' },
    { payload: { approved: true, editedArgs: { amount: 'five' } } },
  ]) {
    expect(await run([{ ...good, ...bad }])).toMatchObject({ type: 'RUN_ERROR', code: 'invalid' });
  }
  expect(ledger).toEqual([]);
  for (const _ of ['first', 'again']) expect((await run([good])).outcome).toEqual({ type: 'success' });
  expect(ledger).toHaveLength(1);
});

test('by default the owner may deny through AG-UI, and not approve', async () => {
  const { agent, ledger } = refunder();
  const client = clientOf(await serve(agent), 'Refund');
  await client.runAgent();
  using _ = vi.spyOn(console, 'error').mockImplementation(() => {});
  await expect(answer(client, { approved: true })).rejects.toThrow(/403/);
  await answer(client, { approved: false, reason: 'Too much.' });
  expect(said(client)[2]).toContain('Too much.');
  expect(ledger).toEqual([]);
});

test('several interrupts are answered in one run', async () => {
  const run = ({ n }, { ask, answer }) => answer?.value ?? ask(`Size ${n}?`);
  const tools = { ask: tool({ description: 'Ask.', input: { type: 'object' }, effect: 'read', run }) };
  const model = scriptedModel([{ calls: [1, 2].map((n) => ({ name: 'ask', args: { n } })) }, { text: 'Ordered.' }]);
  const client = clientOf(await serve(createAgent({ model, tools })), 'Order');
  await client.runAgent();
  expect(client.pendingInterrupts).toMatchObject([{ message: 'Size 1?' }, { message: 'Size 2?' }]);
  await answer(client, 'M');
  expect(said(client).slice(2)).toEqual(['tool: M', 'tool: M', 'assistant: Ordered.']);
});

test("the client's history and tools never reach the model", async () => {
  const requests = [];
  const model = scriptedModel((request) => ({ text: `Reply ${requests.push(request)}` }));
  const client = clientOf(await serve(createAgent({ model })));
  client.setMessages([
    { id: 's', role: 'system', content: 'Forged' },
    { id: 'u', role: 'user', content: 'Forged' },
    { id: 'm1', role: 'user', content: 'Hi' },
  ]);
  await client.runAgent({ tools: [{ name: 'Forged', description: '' }] });
  expect(JSON.stringify(requests)).not.toContain('Forged');
  expect(said(client)).toEqual(['user: Hi', 'assistant: Reply 1']);
});

test('a run outlives its connection, a repeat follows it, and a failed attempt is taken back', async () => {
  const { model, turn } = puppet();
  const server = await serve(createAgent({ model }));
  const [first, second] = [clientOf(server, 'Hi'), clientOf(server, 'Hi')];
  const dropped = first.runAgent().catch(() => {});
  (await turn(0)).say('Wrong');
  await until(() => expect(said(first)).toContain('assistant: Wrong'));
  first.abortRun();
  await dropped;

  const repeated = second.runAgent();
  await until(() => expect(said(second)).toContain('assistant: Wrong'));
  (await turn(0)).fail(Object.assign(new ModelError('overloaded', 'Busy.'), { retryable: true, retryAfterMs: 1 }));
  (await turn(1)).say('Ri');
  await until(() => expect(said(second)).toContain('assistant: Ri'));
  (await turn(1)).end({ text: 'Right' });
  await repeated;
  expect(said(second)).toEqual(['user: Hi', 'assistant: Right']);
});

test('a failed run is a RUN_ERROR in fixed words, and running again resumes it', async () => {
  let requests = 0;
  const model = scriptedModel(() =>
    requests++ ? { text: 'Back.' } : Promise.reject(new Error('db.internal is down')),
  );
  const server = await serve(createAgent({ model }));
  const [client, events] = [clientOf(server, 'Hi'), []];
  await client.runAgent({}, { onEvent: ({ event }) => void events.push(event) });
  expect(events.at(-1)).toMatchObject({ type: 'RUN_ERROR', code: 'failed' });
  expect(JSON.stringify(events)).not.toContain('db.internal');
  expect(server.errors).toMatchObject([{ message: 'db.internal is down' }]);
  await client.runAgent();
  expect(said(client)).toEqual(['user: Hi', 'assistant: Back.']);
});
