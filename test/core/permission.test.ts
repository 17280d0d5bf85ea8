import { memory, pendingOf } from 'agentchart';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createActor, toPromise, waitFor } from 'xstate';
import { anyTool, call, callsIn, scripted, statusesIn, textsIn } from '../support/agents.ts';
import { askingFor, firstId, REFUND, shop } from '../support/shop.ts';

/** Keeps nothing of a context, as with a store that another process opens. */
const farStore = () => ({ ...memory(), inMemory: false });

describe('a policy', () => {
  test.each([
    ['allow', () => 'allow', 'ok'],
    ['deny', () => 'deny', 'denied'],
    ['throws', () => Promise.reject(new Error('secret')), 'denied'],
    ['no answer', () => undefined, 'denied'],
    ['true', () => true, 'denied'],
  ])('%s', async (_, policy, status) => {
    const { agent, ledger } = shop({ refund: { approval: false }, policy });
    const result = await agent.run('Refund');
    expect([statusesIn(result), ledger.length]).toEqual([[status], status === 'ok' ? 1 : 0]);
    expect(JSON.stringify(result)).not.toContain('secret');
  });

  test("sees the call and the context, and cannot waive a tool's approval", async () => {
    const policy = vi.fn(() => 'allow');
    expect((await shop({ policy }).agent.run('Refund', { context: 'clerk' })).status).toBe('waiting');
    expect(policy.mock.calls[0][0]).toMatchObject({ tool: 'refund', args: REFUND.args, context: 'clerk', calls: [] });
  });

  test('is asked again when an approved call starts', async () => {
    let permission = 'ask';
    const { agent, ledger } = shop({ refund: { approval: false }, policy: () => permission });
    const waiting = await agent.thread('t').send('Refund');
    permission = { deny: 'The account is frozen.' };
    expect(textsIn(await agent.thread('t').approve(firstId(waiting)))[0]).toContain('The account is frozen.');
    expect(ledger).toEqual([]);
  });
});

test('a tool that a role may not use is not offered and cannot run', async () => {
  const { agent, requests, ledger } = shop({
    refund: { approval: false, available: ({ context }) => context === 'clerk' },
  });
  expect(statusesIn(await agent.run('Refund', { context: 'guest' }))).toEqual(['invalid']);
  expect([requests[0].tools, ledger]).toEqual([[], []]);
  expect(statusesIn(await agent.run('Refund', { context: 'clerk' }))).toEqual(['ok']);
});

describe('an approval', () => {
  test('is recorded on its call, and bound to the arguments that were shown', async () => {
    const { agent, ledger } = shop();
    const waiting = await agent.thread('t').send('Refund');
    waiting.pending[0].args.amount = 9000;
    const result = await agent.thread('t').approve(firstId(waiting), { by: 'manager' });
    expect(callsIn(result)[0].approval).toEqual({ by: 'manager', at: expect.any(Number) });
    expect(ledger).toEqual([REFUND.args]);
  });

  test('may edit the arguments, which are checked again', async () => {
    const { agent, ledger } = shop({ policy: ({ args }) => (args.amount > 100 ? 'deny' : 'allow') });
    const thread = agent.thread('t');
    const edit = (id, amount) => thread.approve(id, { args: { id: 'A1', amount } });
    const id = firstId(await thread.send('Refund'));
    expect(await edit(id, -1)).toMatchObject({ status: 'waiting', ignored: expect.stringContaining('amount') });
    expect(statusesIn(await edit(id, 500))).toEqual(['denied']);
    await edit(firstId(await thread.send('Again')), 3);
    expect(ledger).toEqual([{ id: 'A1', amount: 3 }]);
  });

  test('is a barrier, and a denial skips the later writes', async () => {
    const mail = vi.fn();
    const { agent } = shop({ script: askingFor(REFUND, call('mail')), tools: { mail: anyTool(mail) } });
    const result = await agent.thread('t').deny(firstId(await agent.thread('t').send('Refund')), 'Too old.');
    expect(statusesIn(result)).toEqual(['denied', 'skipped']);
    expect(textsIn(result)[0]).toContain('Too old.');
    expect(mail).not.toHaveBeenCalled();
  });

  test('given at once for two calls runs each once, in order', async () => {
    const { agent, ledger } = shop({ script: askingFor(REFUND, call('refund', { id: 'A2', amount: 7 })) });
    const { pending } = await agent.thread('t').send('Refund');
    const results = await Promise.all(pending.toReversed().map(({ id }) => agent.thread('t').approve(id)));
    expect(results.map(({ status, ignored }) => ignored ?? status).sort()).toEqual(['done', 'waiting']);
    expect(ledger.map(({ id }) => id)).toEqual(['A1', 'A2']);
  });

  test('expires while no process runs', async () => {
    const { agent, ledger } = shop({ limits: { approvalTimeoutMs: 60_000 } });
    const waiting = await agent.thread('t').send('Refund');
    vi.setSystemTime(waiting.pending[0].expiresAt + 1);
    onTestFinished(() => void vi.useRealTimers());
    const result = await agent.thread('t').approve(firstId(waiting));
    expect(result).toMatchObject({ status: 'done', ignored: 'The request had expired.' });
    expect([statusesIn(result), ledger]).toEqual([['denied'], []]);
  });

  test('expires in a machine that waits', async () => {
    const { agent } = shop({ limits: { approvalTimeoutMs: 5 } });
    const result = await toPromise(createActor(agent.machine, { input: { prompt: 'Refund' } }).start());
    expect(textsIn(result)[0]).toContain('expired');
  });

  test('reaches a bare machine as an event', async () => {
    const { agent, ledger } = shop();
    const actor = createActor(agent.machine, { input: { prompt: 'Refund' } }).start();
    const { context, value } = await waitFor(actor, (snapshot) => snapshot.hasTag('waiting'));
    expect(value).toBe('approve');
    actor.send({ type: 'user.approved', id: pendingOf(context)[0].id });
    expect([(await toPromise(actor)).status, ledger.length]).toEqual(['done', 1]);
  });
});

describe('an approved call runs with the context of', () => {
  const manager = { owner: 'manager', context: 'manager' };

  test('the handle that asked', async () => {
    const { agent, ledger } = shop({ store: farStore() });
    const thread = agent.thread('t', { context: 'customer' });
    await thread.approve(firstId(await thread.send('Refund')));
    expect(ledger).toMatchObject([{ context: 'customer' }]);
  });

  test('its owner, rebuilt', async () => {
    const { agent, ledger } = shop({ store: farStore(), context: ({ owner }) => `rebuilt ${owner}` });
    const waiting = await agent.thread('t', { owner: 'customer' }).send('Refund');
    await agent.thread('t', manager).approve(firstId(waiting));
    expect(ledger).toMatchObject([{ context: 'rebuilt customer' }]);
  });

  test('nobody else: without it, the approval is refused and stays open', async () => {
    const { agent, ledger } = shop({ store: farStore() });
    const customer = { owner: 'customer', context: 'customer' };
    const waiting = await agent.thread('t', customer).send('Refund');
    for (const approver of [manager, { context: 'manager' }, undefined]) {
      const refused = await agent.thread('t', approver).approve(firstId(waiting));
      expect(refused).toMatchObject({ error: { code: 'noContext' }, pending: waiting.pending });
    }
    await agent.thread('t', customer).approve(firstId(waiting));
    expect(ledger).toMatchObject([{ context: 'customer' }]);
    expect(JSON.stringify(await agent.thread('t').journal())).not.toContain('"context"');
  });
});

test('a tool asks a question, and is entered again with the answer by another agent', async () => {
  const store = farStore();
  const make = () => {
    const run = (_, { ask, answer }) =>
      answer ? [answer.state, answer.value] : ask({ question: 'Size?', state: 'shirt' });
    return scripted(askingFor(call('choose')), { store, tools: { choose: anyTool(run) } }).agent.thread('t');
  };
  const waiting = await make().send('Buy');
  expect(waiting.pending).toEqual([
    { id: expect.any(String), kind: 'question', question: 'Size?', tool: 'choose', args: {} },
  ]);
  expect(textsIn(await make().approve(firstId(waiting), { value: 'M' }))).toEqual(['["shirt","M"]']);
});
