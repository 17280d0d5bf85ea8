import { pendingOf } from 'agentchart';
import { expect, test } from 'vitest';
import { createActor, toPromise, waitFor } from 'xstate';
import { gate } from '../support/agents.ts';
import { shop } from '../support/shop.ts';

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
