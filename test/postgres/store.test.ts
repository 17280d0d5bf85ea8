import { createHash } from 'node:crypto';
import { postgres } from 'agentchart/postgres';
import { Client, Pool } from 'pg';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { AWKWARD, add, driver, entriesOf, entry, LONG_MS } from '../../src/testing/store-samples.ts';
import { freePort, openPostgres, sql } from '../support/postgres.ts';
import { serverForFile } from './support.ts';

const server = await serverForFile();
const record = (key, changes?) => ({ key, ref: 'r', threadId: 't', scope: '', args: {}, ...changes });

function open(url, options?) {
  const store = openPostgres(url, options);
  onTestFinished(store.close);
  return store;
}

async function fresh(options?) {
  const url = await server.createDatabase();
  return { url, store: open(url, options) };
}

async function asNewRole(url, role) {
  await sql(url, `CREATE ROLE ${role} LOGIN PASSWORD '${server.password}'`);
  return url.replace('tester', role);
}

test('what is not a pool, a schema or a time is refused at once', () => {
  for (const wrong of [undefined, 'postgres://host/db', new Client()]) expect(() => postgres(wrong)).toThrow('a Pool');
  expect(() => postgres(new Pool(), { schema: 'a"; --' })).toThrow('`schema` must');
  expect(() => postgres(new Pool(), { shema: 'a' })).toThrow('no option "shema"');
  expect(() => postgres(new Pool(), { outageMs: Infinity })).toThrow('`outageMs` must');
});

describe.skipIf(!server)('a PostgreSQL store', () => {
  test.each(['read\\ committed', 'serializable'])('is made by 20 connections at once, at %s', async (level) => {
    const url = await server.createDatabase();
    const stores = Array.from({ length: 20 }, () =>
      open(url, { options: `-c default_transaction_isolation=${level}` }),
    );
    await Promise.all(stores.map(({ pool }) => pool.query('SELECT')));
    expect(await Promise.all(stores.map((store, at) => add(store, `${at}`, 0)))).toEqual(Array(20).fill('stored'));
  });

  test('works for a role that may create nothing, once it is made and the rights are granted', async () => {
    const { url, store: owners } = await fresh();
    const store = open(await asNewRole(url, 'app'));
    await expect(store.list({})).rejects.toThrow('denied a right');
    await owners.list({});
    await sql(url, 'GRANT USAGE ON SCHEMA agentchart TO app');
    await sql(url, 'GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA agentchart TO app');
    expect(await add(store, 't', 0, { claim: record('k') })).toBe('stored');
    await store.delete('t');
    expect(await store.list({})).toEqual([]);
  });

  test('is made by a role that owns only its schema', async () => {
    const url = await server.createDatabase();
    const store = open(await asNewRole(url, 'tenant'), { schema: 'user' });
    await sql(url, 'CREATE SCHEMA "user" AUTHORIZATION tenant');
    expect(await add(store, 't', 0)).toBe('stored');
  });

  test('refuses a newer schema, the tables of another application, and a narrow encoding', async () => {
    const { url, store } = await fresh();
    await store.list({});
    await sql(url, 'UPDATE agentchart.agentchart_version SET version = 2; CREATE TABLE public.entries ()');
    await expect(add(open(url), 't', 0)).rejects.toThrow('has schema version 2, and this release reads version 1');
    await expect(open(url, { schema: 'public' }).list({})).rejects.toThrow('a schema of its own');
    expect(await sql(url, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toHaveLength(1);
    await expect(open(await server.createDatabase("ENCODING 'LATIN1'")).list({})).rejects.toThrow('is LATIN1');
  });

  test('names a wrong address, password or database at once, without the password', async () => {
    const wrong = {
      'cannot be reached': server.url.replace(`:${server.port}/`, `:${await freePort()}/`),
      'refused the login': server.url.replace('@', 'x@'),
      'has no such database': `${server.url}x`,
    };
    for (const [words, url] of Object.entries(wrong)) {
      const error = await open(url, { outageMs: LONG_MS })
        .list({})
        .catch((thrown) => thrown);
      expect(error.message).toContain(words);
      expect(process.getBuiltinModule('node:util').inspect(error, { depth: 9 })).not.toContain(server.password);
    }
  });

  test('takes ids, owners and keys of any length and any characters', async () => {
    const { store } = await fresh();
    // Noise, since an index would compress a repeated letter.
    const long = createHash('shake256', { outputLength: 50_000 }).digest('base64');
    for (const name of [`${long}1`, `${long}2`, AWKWARD, '\ud800', '\ud801', '\\ud800', '']) {
      const claim = record(name, { ref: name });
      expect(await add(store, name, 0, { claim, driver: driver({ owner: name, holder: name }) })).toBe('stored');
      expect(await store.list({ owner: name })).toMatchObject([{ id: name, owner: name }]);
      expect(await store.key(name)).toEqual(claim);
    }
  });

  test('does not deadlock on appends that name keys in opposite orders', async () => {
    // With no patience, a deadlock is not hidden by another try.
    const { store } = await fresh({ max: 8, outageMs: 0 });
    const settle = Array.from({ length: 200 }, (_, at) => record(`${at}`, { result: 'paid' }));
    const orders = Array.from({ length: 32 }, (_, at) => (at % 2 ? settle : settle.toReversed()));
    const outcomes = await Promise.all(orders.map((settle, at) => add(store, `${at}`, 0, { settle })));
    expect(outcomes).toEqual(Array(32).fill('stored'));
  });

  test("does not take a rival's identical entry for its own", async () => {
    const { store } = await fresh();
    expect([await add(store, 't', 0), await add(store, 't', 0)]).toEqual(['stored', 'conflict']);
  });

  test("times leases by the database's clock, and lets no late heartbeat revive a freed one", async () => {
    const { store } = await fresh();
    await add(store, 't', 0, { driver: driver({ leaseMs: LONG_MS }) });
    using _ = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 2 * LONG_MS);
    expect((await store.read('t', 1)).leased).toBe(true);
    await add(store, 't', 1);
    await store.renew('t', 'first', LONG_MS);
    expect((await store.read('t', 1)).leased).toBe(false);
  });

  test('appends in one statement, and leaves no setting on its connection', async () => {
    const { store } = await fresh({ max: 1 });
    await store.list({});
    const query = vi.spyOn(store.pool, 'query');
    await add(store, 't', 0, { claim: record('a'), settle: [record('b')], driver: driver({ leaseMs: LONG_MS }) });
    expect(query).toHaveBeenCalledOnce();
    await store.renew('t', 'first', LONG_MS);
    expect((await store.pool.query('SHOW synchronous_commit')).rows).toEqual([{ synchronous_commit: 'on' }]);
  });

  test('says so when an entry is missing, changed or not JSON', async () => {
    const { url, store } = await fresh();
    for (const position of [0, 1, 2]) await add(store, 't', position);
    await sql(url, `UPDATE agentchart.entries SET entry = 'private {' WHERE position = 1`);
    await expect(store.read('t', 1)).rejects.toThrow(/is damaged.*\(entry 1 of thread "t" is not JSON\)\.$/);
    await sql(
      url,
      'UPDATE agentchart.entries SET entry = (SELECT entry FROM agentchart.entries WHERE position = 0) WHERE position = 1',
    );
    await expect(store.read('t', 0)).rejects.toThrow(/is damaged.*entry 1 of thread "t" has changed/);
    await sql(url, 'DELETE FROM agentchart.entries WHERE position = 1');
    await expect(store.read('t', 0)).rejects.toThrow('lacks entries');
    expect(await entriesOf(store, 't', 2)).toEqual([entry('2')]);
  });
});
