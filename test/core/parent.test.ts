import { memory } from 'agentchart';
import { expect, test, vi } from 'vitest';
import { createActor, createMachine, sendTo, spawnChild, stopChild, toPromise, waitFor } from 'xstate';
import { z } from 'zod';
import { call, calling, DONE, gate, scripted, statusesIn } from '../support/agents.ts';
import { shop } from '../support/shop.ts';

/** A parent that invokes the agent in one state, and leaves that state when it is told to. */
function parentOf(agent, on = {}) {
  const invoke = { id: 'child', src: agent.machine, input: { prompt: 'Refund' }, onDone: 'over' };
  const states = { working: { invoke, on: { leave: 'left', ...on } }, left: {}, over: { type: 'final' } };
  return createActor(createMachine({ initial: 'working', states, output: ({ event }) => event })).start();
}
const keptStore = () => ({ ...memory(), inMemory: false });
const lastThread = async (agent) => agent.thread((await agent.threads())[0].id).read();

test("a parent hears its child's text and requests, and answers them", async () => {
  const { agent, ledger } = shop();
  const heard = [];
  const parent = parentOf(agent, {
    'agent.waiting': { actions: sendTo('child', ({ event }) => ({ type: 'user.approved', id: event.pending[0].id })) },
    '*': { actions: ({ event }) => heard.push(event) },
  });
  await toPromise(parent);
  expect(heard.map(({ type }) => type)).toEqual(['agent.call', 'agent.result', 'agent.text']);
  expect([heard.at(-1), ledger.length]).toEqual([{ type: 'agent.text', text: 'done', from: 'child' }, 1]);
});

test('leaving the state aborts a write, whose outcome is then unknown', async () => {
  const write = gate();
  const run = vi.fn(write.wait);
  const { agent, requests } = shop({ refund: { approval: false, run }, store: keptStore() });
  const parent = parentOf(agent);
  await write.entered;
  parent.send({ type: 'leave' });
  expect(run.mock.calls[0][1].signal.aborted).toBe(true);
  await vi.waitFor(async () =>
    expect(await lastThread(agent)).toMatchObject({ status: 'stopped', reason: 'cancelled' }),
  );
  expect(statusesIn(await lastThread(agent))).toEqual(['unknown']);
  write.open('Paid.');
  await vi.waitFor(async () => expect(statusesIn(await lastThread(agent))).toEqual(['ok']));
  expect(requests).toHaveLength(1);
});

test('leaving the state withdraws a request, and stopping the whole parent does not', async () => {
  for (const [end, left] of [
    [(parent) => parent.send({ type: 'leave' }), 0],
    [(parent) => parent.stop(), 1],
  ]) {
    const { agent } = shop();
    const parent = parentOf(agent);
    await waitFor(parent.getSnapshot().children.child, (snapshot) => snapshot.hasTag('waiting'));
    end(parent);
    await vi.waitFor(async () =>
      expect((await agent.threads()).map(({ status }) => status)).toEqual(Array(left).fill('waiting')),
    );
  }
});

test("a parent's snapshot, restored twice, pays once", async () => {
  const { agent, ledger } = shop({ store: keptStore() });
  const parent = parentOf(agent, {
    'agent.waiting': { actions: ({ event }) => (pending = event.pending) },
    approve: { actions: sendTo('child', () => ({ type: 'user.approved', id: pending[0].id })) },
  });
  let pending: unknown;
  await vi.waitUntil(() => pending);
  const snapshot = JSON.parse(JSON.stringify(parent.getPersistedSnapshot()));
  parent.stop();
  for (const _ of [1, 2]) {
    const restored = createActor(parent.logic, { snapshot }).start();
    restored.send({ type: 'approve' });
    await toPromise(restored);
  }
  expect(ledger).toHaveLength(1);
});

test('a restored parent that leaves at once withdraws the request', async () => {
  const { agent } = shop({ store: keptStore() });
  const parent = parentOf(agent);
  await waitFor(parent.getSnapshot().children.child, (snapshot) => snapshot.hasTag('waiting'));
  const snapshot = JSON.parse(JSON.stringify(parent.getPersistedSnapshot()));
  parent.stop();
  createActor(parent.logic, { snapshot }).start().send({ type: 'leave' });
  await vi.waitFor(async () => expect(await lastThread(agent)).toMatchObject({ reason: 'cancelled', pending: [] }));
});

test('a spawned agent is cancelled by stopChild', async () => {
  const stuck = gate();
  const { agent } = scripted(stuck.wait, { store: keptStore() });
  const entry = spawnChild(agent.machine, { id: 'child', input: { prompt: 'Hi' } });
  const parent = createActor(createMachine({ entry, on: { leave: { actions: stopChild('child') } } })).start();
  await stuck.entered;
  parent.send({ type: 'leave' });
  await vi.waitFor(async () => expect((await lastThread(agent)).reason).toBe('cancelled'));
});

test('a history that ends in an answer can be handed over with no prompt', async () => {
  const { messages } = await scripted([DONE]).agent.run('Hi');
  const { agent, requests } = scripted([{ text: '{"ok":true}' }], { output: z.object({ ok: z.boolean() }) });
  const result = await toPromise(createActor(agent.machine, { input: { messages } }).start());
  expect([result.output, requests[0].messages.at(-1).role]).toEqual([{ ok: true }, 'user']);
});

test('provide replaces a guard, a state effect and a call effect', async () => {
  const run = (agent, changes) =>
    toPromise(createActor(agent.machine.provide(changes), { input: { prompt: 'Hi' } }).start());
  const { agent, ledger, requests } = shop({ refund: { approval: false } });
  const runCall = ({ self }, { ref, attempt }) =>
    self.send({ type: 'call.settled', ref, attempt, result: { status: 'ok', text: 'Dry run.' } });
  const dry = await run(agent, { actions: { runCall }, guards: { maxSteps: () => true } });
  expect([dry.reason, statusesIn(dry), ledger, requests.length]).toEqual(['maxSteps', ['ok'], [], 1]);

  const failure = { code: 'offline', message: 'Offline.', retryable: false };
  const callModel = ({ self }) => self.send({ type: 'model.failed', failure });
  expect((await run(scripted([calling(call('none'))]).agent, { actions: { callModel } })).error.code).toBe('offline');
});
