import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { json } from 'node:stream/consumers';
import { sqlite } from 'agentchart/sqlite';
import { scriptedModel } from 'agentchart/testing';
import { afterEach, expect, test, vi } from 'vitest';
import { add, driver, LONG_MS } from '../../src/testing/store-samples.ts';
import { shop } from './shop.ts';
import { SHOP_PROCESS, scratchFile, shopAt } from './support.ts';

afterEach(() => vi.restoreAllMocks());

test.each([undefined, '', ' ', ':memory:'])('the path %j is refused at once', (path) => {
  expect(() => sqlite(path)).toThrow('takes the path of a file');
});

test('the file and its folders are made on first use, for their owner alone', async () => {
  const path = scratchFile('new/订单 #1?/threads.db');
  const { agent } = shopAt(path);
  expect(existsSync(dirname(path))).toBe(false);
  await agent.thread('t').send('Refund A1');
  for (const file of [path, `${path}-wal`, `${path}-shm`]) expect(statSync(file).mode & 0o777).toBe(0o600);
});

test('a relative path is resolved at once', async () => {
  const path = scratchFile();
  const cwd = vi.spyOn(process, 'cwd').mockReturnValue(dirname(path));
  using store = sqlite('threads.db');
  cwd.mockRestore();
  await store.list({});
  expect(existsSync(path)).toBe(true);
});

test('stores share one exit listener, and closing them removes it and the log', async () => {
  const path = scratchFile();
  const before = process.listenerCount('exit');
  const stores = Array.from({ length: 20 }, () => sqlite(path));
  for (const [position, store] of stores.entries()) await add(store, 't', position);
  expect(process.listenerCount('exit')).toBe(before + 1);
  for (const store of [...stores, ...stores]) store.close();
  expect(process.listenerCount('exit')).toBe(before);
  expect(readdirSync(dirname(path))).toEqual(['threads.db']);
});

test('processes that create the file at once all succeed, and one of them pays', async () => {
  const path = scratchFile('new/threads.db');
  const children = ['a', 'b', 'c', 'd'].map((id) =>
    fork(SHOP_PROCESS, [path, id, 'Refund A1'], { execArgv: [], stdio: ['ignore', 'pipe', 'inherit', 'ipc'] }),
  );
  await Promise.all(children.map((child) => once(child, 'message')));
  for (const child of children) child.send('go');
  const outcomes = await Promise.all(children.map((child) => json(child.stdout)));
  expect(outcomes.flatMap(({ error }) => error ?? [])).toEqual([]);
  expect(outcomes.flatMap(({ paid }) => paid)).toEqual(['A1']);
});

test("a write's intent is committed with a full sync, and a heartbeat is not", async () => {
  const prepare = vi.spyOn(DatabaseSync.prototype, 'prepare');
  const level = () => prepare.mock.contexts[0].prepare('PRAGMA synchronous').get().synchronous;
  const [NORMAL, FULL] = [1, 2];
  using store = sqlite(scratchFile());
  const levels = [];
  await shop(store, () => void levels.push(level()), { approval: false })
    .thread('t')
    .send('Refund A1 and A2');
  await store.renew('t', 'nobody', 0);
  expect([...levels, level()]).toEqual([FULL, FULL, NORMAL]);
});

test('writes that wait for a lock keep their order, while reads go on', async () => {
  const path = scratchFile();
  using store = sqlite(path);
  await add(store, 't', 0, { driver: driver({ leaseMs: LONG_MS }) });
  using other = new DatabaseSync(path);
  other.exec('BEGIN IMMEDIATE');
  const heartbeat = store.renew('t', 'first', LONG_MS);
  await new Promise(setImmediate);
  expect(await store.read('t', 1)).toEqual({ entries: [], leased: true });
  other.exec('COMMIT');
  await Promise.all([heartbeat, add(store, 't', 1)]);
  expect(await store.read('t', 2)).toEqual({ entries: [], leased: false });
});

test('1,000 steps with results of 1 KB take at most 2.5 MB', async () => {
  const path = scratchFile();
  using store = sqlite(path);
  const agent = shop(store, () => 'x'.repeat(1024), { approval: false });
  const refund = { ...agent.options.tools.refund, effect: 'read', approval: undefined, key: undefined };
  let step = 0;
  const model = scriptedModel(() => ({ calls: [{ name: 'refund', args: { id: `A${step++}` } }] }));
  const { steps } = await agent.with({ model, tools: { refund }, limits: { maxSteps: 1000 } }).run('Go');
  store.close();
  expect(steps).toBe(1000);
  expect(statSync(path).size).toSatisfy((bytes) => bytes > 1_024_000 && bytes <= 2_500_000);
});
