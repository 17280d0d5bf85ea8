import { sleep } from '../clock.ts';
import type { Store, ThreadFilter } from '../store.ts';
import {
  AWKWARD,
  add,
  driver,
  entriesOf,
  entry,
  equal,
  LONG_MS,
  NAMES,
  ok,
  oneWinner,
  type Rules,
  race,
} from './store-samples.ts';

const idsOf = async (store: Store, filter: ThreadFilter): Promise<string[]> =>
  (await store.list(filter)).map(({ id }) => id);

async function isLeased(store: Store): Promise<boolean | undefined> {
  const leased = (await store.read('t', 0))?.leased;
  ok((await store.list({}))[0]?.leased === leased, '`list` and `read` disagree on the lease.');
  return leased;
}

export const THREAD_RULES: Rules = {
  async 'a thread that was never written does not exist'(store) {
    await store.renew('t', 'first', LONG_MS);
    await store.delete('other');
    equal(await add(store, 't', 1), 'conflict');
    equal(await store.read('t', 0), undefined);
    equal(await store.list({}), []);
  },

  async 'entries come back in order, from any position'(store) {
    const entries = Array.from({ length: 12 }, (_, position) => entry(`${position}`));
    for (const position of entries.keys()) {
      equal(await add(store, 't', position, { durable: position % 2 === 0 }), 'stored');
    }
    for (const from of [0, 1, 11, 12, 13]) equal(await entriesOf(store, 't', from), entries.slice(from));
  },

  async 'an append at the wrong position changes nothing'(store) {
    await add(store, 't', 0);
    const before = structuredClone(await store.list({}));
    const other = driver({ holder: 'second', leaseMs: LONG_MS, status: 'done', owner: 'ann' });
    for (const position of [0, 2]) equal(await add(store, 't', position, { driver: other }), 'conflict');
    equal(await entriesOf(store, 't'), [entry('0')]);
    equal(await store.list({}), before);
  },

  async 'of appends that race for a position, one wins'(store) {
    for (const position of [0, 1, 2]) {
      const outcomes = await race((racer) => add(store, 't', position, { entry: entry(`${racer}`) }));
      equal(outcomes.toSorted(), oneWinner('conflict'));
      equal(await entriesOf(store, 't', position), [entry(`${outcomes.indexOf('stored')}`)]);
    }
  },

  async 'an entry comes back exactly, whatever it holds'(store) {
    const unknown = { ...entry(''), format: 99, z: [null, 0.1, 1e21, { [AWKWARD]: {} }], a: false };
    const entries = [entry(AWKWARD), entry('长'.repeat(500_000)), unknown];
    for (const [position, entry] of entries.entries()) await add(store, 't', position, { entry });
    // As text, since a provider's prompt cache depends on the order of keys.
    ok(JSON.stringify(await entriesOf(store, 't')) === JSON.stringify(entries), 'The JSON of an entry changed.');
  },

  async 'ids and owners are compared exactly'(store) {
    for (const name of NAMES) {
      equal(await add(store, name, 0, { entry: entry(name), driver: driver({ owner: name }) }), 'stored');
    }
    for (const name of NAMES) {
      equal(await entriesOf(store, name), [entry(name)]);
      equal(await idsOf(store, { owner: name }), [name]);
      await store.delete(name);
    }
  },

  async 'what was read is not tied to what is stored'(store) {
    await add(store, 't', 0);
    const [entries, listed] = [await entriesOf(store, 't'), await store.list({})];
    await add(store, 't', 1, { driver: driver({ status: 'done' }) });
    equal([entries?.length, listed[0]?.status], [1, 'running']);
    entries?.pop();
    equal(await entriesOf(store, 't'), [entry('0'), entry('1')]);
  },

  async 'a driver takes the lease from whoever held it, and can free it'(store) {
    await add(store, 't', 0, { driver: driver({ leaseMs: LONG_MS }) });
    equal(await isLeased(store), true);
    equal(await add(store, 't', 1, { driver: driver({ holder: 'second', leaseMs: LONG_MS }) }), 'stored');
    await store.renew('t', 'first', 0);
    equal(await isLeased(store), true);
    await add(store, 't', 2, { driver: driver({ holder: 'second' }) });
    await store.renew('t', 'first', LONG_MS);
    equal(await isLeased(store), false);
  },

  async 'a lease runs out, and its last holder can renew or end it'(store) {
    await add(store, 't', 0, { driver: driver({ leaseMs: 20 }) });
    for (let tries = 0; (await store.read('t', 1))?.leased; tries++) {
      ok(tries < 200, 'A lease of 20 ms was still live after 2 s.');
      await sleep(10);
    }
    await store.renew('t', 'first', LONG_MS);
    equal(await isLeased(store), true);
    await store.renew('t', 'first', 0);
    equal(await isLeased(store), false);
  },

  async 'a guest leaves the lease, status and owner alone'(store) {
    await add(store, 't', 0, { driver: driver({ leaseMs: LONG_MS, status: 'waiting', owner: 'ann' }) });
    equal(await add(store, 't', 1, { driver: undefined }), 'stored');
    equal(await idsOf(store, { status: 'waiting', owner: 'ann' }), ['t']);
    equal(await isLeased(store), true);
    await store.renew('t', 'first', 0);
    equal(await isLeased(store), false);
  },

  async 'a guest can create a thread, which is running, with no owner and no lease'(store) {
    equal(await add(store, 't', 0, { driver: undefined }), 'stored');
    const [listed] = await store.list({});
    equal({ ...listed, updatedAt: 0 }, { id: 't', owner: null, status: 'running', leased: false, updatedAt: 0 });
    const updatedAt = listed?.updatedAt;
    ok(typeof updatedAt === 'number' && Math.abs(updatedAt - Date.now()) < LONG_MS, '`updatedAt` is not now, in ms.');
  },

  async 'threads are listed latest change first, filtered and then limited'(store) {
    const changes = [
      ['a', 0, 'running', 'ann'],
      ['b', 0, 'waiting', 'bob'],
      ['c', 0, 'done', 'ann'],
      ['d', 0, 'done', null],
      ['a', 1, 'waiting', 'ann'],
    ] as const;
    for (const [id, position, status, owner] of changes) {
      await add(store, id, position, { driver: driver({ status, owner }) });
      await sleep(3);
    }
    await store.renew('b', 'first', LONG_MS);
    equal(await idsOf(store, { status: undefined, owner: undefined, limit: undefined }), ['a', 'd', 'c', 'b']);
    equal(await idsOf(store, { limit: 2 }), ['a', 'd']);
    equal(await idsOf(store, { limit: 0 }), []);
    equal(await idsOf(store, { status: 'waiting' }), ['a', 'b']);
    equal(await idsOf(store, { status: 'running' }), []);
    equal(await idsOf(store, { owner: 'ann' }), ['a', 'c']);
    equal(await idsOf(store, { status: 'done', owner: 'ann', limit: 1 }), ['c']);
  },

  async 'a deleted thread is gone, and its id can begin again'(store) {
    await add(store, 'other', 0);
    for (const position of [0, 1]) await add(store, 't', position, { driver: driver({ leaseMs: LONG_MS }) });
    await store.delete('t');
    equal(await store.read('t', 0), undefined);
    equal(await idsOf(store, {}), ['other']);
    equal(await add(store, 't', 2), 'conflict');
    await add(store, 't', 0, { entry: entry('new'), driver: undefined });
    equal({ ...(await store.read('t', 0)) }, { entries: [entry('new')], leased: false });
  },
};
