import { memory, pendingOf } from 'agentchart';
import { expect, test, vi } from 'vitest';
import { createActor, toPromise, waitFor } from 'xstate';
import { gate, never } from '../support/agents.ts';
import { askingFor, REFUND, shop } from '../support/shop.ts';

const persist = (actor) => JSON.parse(JSON.stringify(actor.getPersistedSnapshot()));
const restore = (agent, snapshot) => createActor(agent.machine, { snapshot }).start();
const pendingIn = (actor) => pendingOf(actor.getSnapshot().context);
const approve = (actor, id) => actor.send({ type: 'user.approved', id });

const settled = (actor) => waitFor(actor, (snapshot) => snapshot.status === 'done' || snapshot.hasTag('waiting'));

async function waitingSnapshot(agent) {
  const actor = createActor(agent.machine, { input: { prompt: 'Refund' } }).start();
  await settled(actor);
  const [snapshot, [{ id }]] = [persist(actor), pendingIn(actor)];
  actor.stop();
  return { snapshot, id };
}

test('a snapshot that the store vouches for goes on, and restored again pays nothing', async () => {
  const { agent, ledger } = shop();
  const { snapshot, id } = await waitingSnapshot(agent);
  const first = restore(agent, snapshot);
  approve(first, id);
  expect((await toPromise(first)).status).toBe('done');

  const second = restore(agent, snapshot);
  approve(second, id);
  await settled(second);
  expect(ledger).toHaveLength(1);
});

test('two restores of one snapshot, approved at once, pay once', async () => {
  const { agent, ledger } = shop();
  const { snapshot, id } = await waitingSnapshot(agent);
  const actors = [restore(agent, snapshot), restore(agent, snapshot)];
  await Promise.all(actors.map(settled));
  for (const actor of actors) approve(actor, id);
  const results = await Promise.all(actors.map(toPromise));
  expect(results.map(({ status }) => status).sort()).toEqual(['done', 'failed']);
  expect(ledger).toHaveLength(1);
});

test('where no store can vouch for it, even a write that awaited approval is unknown', async () => {
  const { snapshot, id } = await waitingSnapshot(shop().agent);
  const { agent, ledger } = shop();
  const actor = restore(agent, snapshot);
  approve(actor, id);
  expect((await settled(actor)).value).toBe('reconcile');
  expect([pendingIn(actor)[0].kind, ledger]).toEqual(['unknown', []]);
  actor.stop();
});

test('a snapshot taken inside a write does not start it again', async () => {
  const write = gate();
  let starts = 0;
  const refund = { approval: false, run: () => ++starts && write.wait() };
  const actor = createActor(shop({ refund }).agent.machine, { input: { prompt: 'Refund' } }).start();
  await write.entered;
  const restored = restore(shop({ refund }).agent, persist(actor));
  expect([(await settled(restored)).value, starts]).toEqual(['reconcile', 1]);
  for (const each of [actor, restored]) each.stop();
});

test.each([true, false])('no snapshot of a run pays again (same store: %s)', async (isSameStore) => {
  const options = { refund: { approval: false } };
  const { agent, ledger } = shop(options);
  const actor = createActor(agent.machine, { input: { prompt: 'Refund' } });
  const snapshots = [];
  actor.subscribe(() => snapshots.push(persist(actor)));
  await toPromise(actor.start());
  // One from before the model replied holds no write, so what follows it is a new decision of the model's.
  for (const snapshot of snapshots.slice(1)) {
    const restored = restore(isSameStore ? agent : shop({ ...options, ledger }).agent, snapshot);
    await settled(restored);
    restored.stop();
  }
  expect([snapshots.length > 4, ledger.length]).toEqual([true, 1]);
});

test.each([
  ['user.approved', 'done', 1],
  ['user.cancelled', 'stopped', 0],
])('%s, sent before a restored actor starts, is not lost', async (type, status, paid) => {
  const { agent, ledger } = shop({ store: { ...memory(), inMemory: false } });
  const { snapshot, id } = await waitingSnapshot(agent);
  const actor = createActor(agent.machine, { snapshot });
  actor.send({ type, id });
  await settled(actor.start());
  await vi.waitFor(async () => expect(await agent.threads()).toMatchObject([{ status }]));
  expect(ledger).toHaveLength(paid);
});

test('a request that expired while its snapshot lay stored cannot be approved', async () => {
  const { agent, ledger } = shop({ limits: { approvalTimeoutMs: 60_000 } });
  const { snapshot, id } = await waitingSnapshot(agent);
  using _now = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 120_000);
  const actor = restore(agent, snapshot);
  approve(actor, id);
  expect([(await toPromise(actor)).status, ledger]).toEqual(['done', []]);
});

test('resolving one of two unknown writes asks again, and leaves the thread to anyone', async () => {
  const run = vi.fn(never);
  const { agent } = shop({ refund: { approval: false, parallel: true, run }, script: askingFor(REFUND, REFUND) });
  const first = createActor(agent.machine, { input: { prompt: 'Refund' } }).start();
  await vi.waitUntil(() => run.mock.calls.length === 2);
  const snapshot = persist(first);
  first.stop();
  const asked = [];
  const onEvent = ({ pending }) => pending && asked.push(pending);
  const actor = createActor(agent.machine, { snapshot, input: { onEvent } }).start();
  await vi.waitUntil(() => asked[0]);
  actor.send({ type: 'user.resolved', id: asked[0][0].id, resolution: { result: 'Paid.' } });
  await vi.waitFor(() => expect(asked[1]).toEqual([asked[0][1]]));
  expect(await agent.threads()).toMatchObject([{ status: 'waiting' }]);
  actor.stop();
});

test('restarts in quick succession wait for the first run to be stored', async () => {
  const [inner, slow] = [memory(), gate()];
  const append = (...args) => slow.wait().then(() => inner.append(...args));
  const { agent, ledger } = shop({ refund: { approval: false }, store: { ...inner, inMemory: false, append } });
  const actor = createActor(agent.machine, { input: { prompt: 'Refund' } }).start();
  for (const _ of [1, 2]) {
    // What @xstate/react does for StrictMode and <Activity>.
    const kept = [actor, actor.getSnapshot().children.attend].map((ref) => [ref, ref.getSnapshot()]);
    actor.stop();
    for (const [ref, _snapshot] of kept) Object.assign(ref, { _processingStatus: 0, _snapshot });
    actor.start();
  }
  setTimeout(slow.open);
  expect([(await toPromise(actor)).status, ledger.length]).toEqual(['done', 1]);
});
