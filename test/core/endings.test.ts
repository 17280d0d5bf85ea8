import { memory } from 'agentchart';
import { expect, test, vi } from 'vitest';
import { createActor, toPromise, waitFor } from 'xstate';
import { anyTool, call, calling, DONE, gate, never, scripted, statusesIn } from '../support/agents.ts';
import { askingFor, REFUND, shop } from '../support/shop.ts';

const keptStore = () => ({ ...memory(), inMemory: false });
const broken = () => {
  throw new Error('A slip.');
};

test('a guard that throws leaves no write, timer or lease behind', async () => {
  const look = vi.fn(never);
  const tools = { look: anyTool(look, { effect: 'read' }) };
  const [script, limits] = [askingFor(call('look'), REFUND), { timeoutMs: 60_000 }];
  const { agent, ledger } = shop({
    refund: { approval: false, parallel: true },
    tools,
    script,
    limits,
    store: keptStore(),
  });
  const timers = new Set();
  const after = (_ms, callback) => timers.add(callback) && (() => timers.delete(callback));
  agent.watch(() => ({ clock: { now: () => 0, after } }));
  const actor = createActor(agent.machine.provide({ guards: { allSettled: broken } }), { input: { prompt: 'Go' } });
  await expect(toPromise(actor.start())).rejects.toThrow('A slip.');
  await vi.waitFor(async () => expect(await agent.threads()).toMatchObject([{ status: 'interrupted' }]));
  expect([ledger, look.mock.calls, timers.size]).toEqual([[], [], 0]);
});

test('an error that nobody listens for is still reported', async () => {
  using timeout = vi.spyOn(globalThis, 'setTimeout').mockImplementation(() => 0);
  const machine = scripted([DONE]).agent.machine.provide({ actions: { callModel: broken } });
  createActor(machine, { input: { prompt: 'Go', onEvent() {} } }).start();
  // XState throws it from a timer.
  expect(timeout.mock.lastCall?.[0]).toThrow('A slip.');
});

test('a write that a listener cancels before it starts is not in doubt', async () => {
  const { agent, ledger } = shop({ refund: { approval: false }, script: askingFor(REFUND, REFUND) });
  const controller = new AbortController();
  const onEvent = ({ type }) => type === 'result' && controller.abort();
  const result = await agent.run('Refund twice', { signal: controller.signal, onEvent });
  expect([statusesIn(result), result.unknown, ledger.length]).toEqual([['ok', 'skipped'], [], 1]);
});

test.each([{ type: 'user.cancelled' }, { type: 'clock.ticked', ms: 60_000 }])(
  'nor is one that $type stops on a bare machine',
  async (event) => {
    const { agent, ledger } = shop({ limits: { timeoutMs: 60_000 } });
    const actor = createActor(agent.machine, { input: { prompt: 'Refund' } }).start();
    const { context } = await waitFor(actor, (snapshot) => snapshot.hasTag('waiting'));
    actor.send({ type: 'user.approved', id: `${context.step.calls[0].ref}-1` });
    actor.send(event);
    const result = await toPromise(actor);
    expect([statusesIn(result), result.unknown, ledger]).toEqual([['skipped'], [], []]);
  },
);

test('an idempotent write that a crash cut off is not said to have never run', async () => {
  const write = gate();
  const script = ({ messages }) => (messages.length === 1 ? calling(call('save')) : DONE);
  const { agent } = scripted(script, { tools: { save: anyTool(write.wait, { effect: 'idempotent' }) } });
  const actor = createActor(agent.machine, { input: { prompt: 'Save' } }).start();
  await write.entered;
  actor.stop();
  const thread = agent.thread(actor.getSnapshot().context.threadId);
  expect((await thread.cancel()).messages[1].calls[0]).toMatchObject({ wrote: true, result: { status: 'error' } });
});

test("a bare machine does not go on without its owner's context", async () => {
  const { agent, ledger } = shop({ refund: { approval: false }, context: () => undefined });
  const result = await toPromise(createActor(agent.machine, { input: { prompt: 'Refund', owner: 'gone' } }).start());
  expect([result.error?.code, ledger]).toEqual(['noContext', []]);
});
