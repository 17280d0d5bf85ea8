import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createAgent, tool } from 'agentchart';
import { scriptedModel, storeContract } from 'agentchart/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { add, driver, entriesOf } from '../../src/testing/store-samples.ts';
import { openPostgres, sql } from '../support/postgres.ts';
import { serverForFile } from './support.ts';

const server = await serverForFile();

/** Passes traffic on, but hangs up on the answer to each append the first time. By then the server has committed it. */
async function losingAnswers(url) {
  const seen = new Set();
  const proxy = createServer((client) => {
    const database = connect(server.port, '127.0.0.1');
    let isDoomed = false;
    client.on('data', (bytes) => {
      const text = bytes.toString('latin1');
      isDoomed = text.includes('.append($1') && !seen.has(text);
      if (isDoomed) seen.add(text);
      database.write(bytes);
    });
    database.on('data', (bytes) => (isDoomed ? client.destroy() : client.write(bytes)));
    client.on('error', () => {}).on('close', () => database.destroy());
    database.on('error', () => {}).on('close', () => client.destroy());
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  return { url: url.replace(`:${server.port}/`, `:${proxy.address().port}/`), seen };
}

/** A scripted model asks for one keyed payment. `inside` runs as part of it. */
function payer(store, inside = () => {}) {
  const run = vi.fn(async () => {
    await inside();
    return 'Paid.';
  });
  const pay = tool({ description: 'Pay.', input: { type: 'object' }, key: () => 'A1', run });
  const model = scriptedModel(({ messages }) =>
    messages.length === 1 ? { calls: [{ name: 'pay', args: {} }] } : { text: messages[1].calls[0].result.status },
  );
  return { run, thread: createAgent({ model, tools: { pay }, store }).thread('t') };
}

describe.skipIf(!server)('when the answer to every append is lost', () => {
  test('a run stores each fact once, keeps its thread and its key, and pays once', async () => {
    const { url, seen } = await losingAnswers(await server.createDatabase());
    await using store = openPostgres(url);
    const { thread, run } = payer(store);
    expect(await thread.send('Pay.')).toMatchObject({ status: 'done', text: 'ok' });
    expect(run).toHaveBeenCalledOnce();
    expect(await entriesOf(store, 't')).toHaveLength(seen.size);
    expect((await thread.journal()).filter(({ fact }) => fact.type === 'call.started')).toHaveLength(1);
  });

  let stores = 0;
  const create = async () => openPostgres((await losingAnswers(server.url)).url, { schema: `lossy_${++stores}` });
  for (const { name, run } of storeContract(create).filter(({ name }) => /race|refused claim|settling/.test(name)))
    test(name, run);
});

describe.skipIf(!server)('when the database goes away', () => {
  test('a crash loses no acknowledged append, even with synchronous_commit off', async () => {
    await using store = openPostgres(await server.createDatabase(), { options: '-c synchronous_commit=off' });
    for (let position = 0; position < 20; position++) await add(store, 't', position);
    await server.restart('immediate');
    expect(await entriesOf(store, 't')).toHaveLength(20);
  });

  test('a lease that ran out meanwhile lasts a moment longer, for its holder to renew', async () => {
    await using store = openPostgres(await server.createDatabase());
    await add(store, 'dead', 0, { driver: driver({ leaseMs: 1 }) });
    await add(store, 't', 0, { driver: driver({ leaseMs: 1500 }) });
    await server.down();
    const listed = store.list({});
    await new Promise((resolve) => setTimeout(resolve, 1500));
    await server.up();
    expect(await listed).toMatchObject([
      { id: 't', leased: true },
      { id: 'dead', leased: false },
    ]);
    await vi.waitFor(async () => expect((await store.read('t', 1)).leased).toBe(false), 10_000);
  });

  test('for longer than outageMs, the run fails, and later resumes without paying again', async () => {
    await using store = openPostgres(await server.createDatabase(), { outageMs: 1000 });
    const { thread, run } = payer(store, () => server.down('immediate'));
    const { status, error } = await thread.send('Pay.');
    await server.up();
    expect({ status, ...error }).toMatchObject({
      status: 'failed',
      code: 'store',
      message: expect.stringContaining('cannot be reached'),
    });
    const { pending } = await thread.resume();
    expect(pending).toMatchObject([{ kind: 'unknown' }]);
    expect(await thread.resolve(pending[0].id, { result: 'Paid.' })).toMatchObject({ status: 'done', text: 'ok' });
    expect(run).toHaveBeenCalledOnce();
  });

  test('an append that times out, and is sent again while its first try still waits, is stored once', async () => {
    const url = await server.createDatabase();
    await using admin = openPostgres(url, { max: 1 });
    await using store = openPostgres(url, { query_timeout: 200 });
    await add(admin, 't', 0);
    await vi.waitFor(() => store.list({}), 10_000);
    await admin.pool.query('BEGIN; SELECT FROM agentchart.threads FOR UPDATE');
    const outcome = add(store, 't', 1);
    const waiting = () => sql(url, 'SELECT FROM pg_locks WHERE NOT granted');
    await vi.waitFor(async () => expect((await waiting()).length).toBeGreaterThan(1), 10_000);
    await admin.pool.query('COMMIT');
    expect(await outcome).toBe('stored');
    expect(await entriesOf(store, 't')).toHaveLength(2);
  });

  test('an idle connection that is ended does not end the process', async () => {
    await using store = openPostgres(await server.createDatabase(), { application_name: 'idler' });
    await add(store, 't', 0);
    await sql(server.url, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'idler'");
    await vi.waitFor(() => expect(store.pool.totalCount).toBe(0), 10_000);
    expect(await add(store, 't', 1)).toBe('stored');
  });
});
