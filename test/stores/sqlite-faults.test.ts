import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { callsIn } from '../support/agents.ts';
import { runSql, SHOP_PROCESS, scratchFile, shopAt } from './support.ts';

afterEach(() => vi.restoreAllMocks());

const PAGE_BYTES = 16_384;
const ORDERS = Array.from({ length: 24 }, (_, index) => `A${index + 1}`);
const REFUND_ALL = `Refund ${ORDERS.join(', ')}`;

/** A closed store in which thread "old" has refunded B1. */
async function stored() {
  const path = scratchFile();
  const { agent, store, paid } = shopAt(path);
  await agent.thread('old').send('Refund B1');
  const journal = await agent.thread('old').journal();
  store.close();
  paid.length = 0;
  return { path, agent, store, paid, journal };
}

function expectFailure({ status, error }, path, cause) {
  expect({ status, code: error?.code }).toEqual({ status: 'failed', code: 'store' });
  expect(error.message).toContain(path);
  expect(error.message).toMatch(cause);
}

/** Each payment so far is on record, and once the fault is mended the thread pays the rest, each once. */
async function expectRecovery({ agent, paid, journal }) {
  const thread = agent.thread('t');
  const started = (await thread.journal()).filter(({ fact }) => fact.type === 'call.started');
  expect(started).toHaveLength(paid.length);
  expect(await agent.thread('old').journal()).toEqual(journal);
  let result = await ((await thread.read()) ? thread.resume() : thread.send(REFUND_ALL));
  if (result.status === 'waiting') result = await thread.resolve(result.pending[0].id, { result: 'In the ledger' });
  expect(result.status).toBe('done');
  expect(callsIn(result)).toHaveLength(ORDERS.length);
  expect(paid).toEqual(ORDERS);
}

// At this limit SQLite fails just as it does when the disk says that it is full.
test.each([0, 1])('a disk that is full at %i more pages ends the run and loses nothing', async (room) => {
  const shop = await stored();
  const prepare = vi.spyOn(DatabaseSync.prototype, 'prepare');
  await shop.store.list({});
  prepare.mock.contexts[0].exec(`PRAGMA max_page_count = ${statSync(shop.path).size / PAGE_BYTES + room}`);
  expectFailure(await shop.agent.thread('t').send(REFUND_ALL), shop.path, /disk is full. Free some space/);
  await expectRecovery(shop);
});

test('a write that the system cuts short ends the run and loses nothing', async () => {
  const shop = await stored();
  const command = [process.execPath, SHOP_PROCESS, shop.path, 't', REFUND_ALL];
  const outcome = JSON.parse(execFileSync('sh', ['-c', 'ulimit -f 1200 && exec "$@"', 'sh', ...command]));
  expectFailure(outcome, shop.path, /Check the disk, its free space/);
  expect(outcome.paid).not.toEqual([]);
  shop.paid.push(...outcome.paid);
  await expectRecovery(shop);
});

test.each([
  ['file', 0o444, 0o777],
  ['folder', 0o666, 0o555],
])('a read-only %s runs no write', async (_, fileMode, folderMode) => {
  const { path } = await stored();
  const before = readFileSync(path);
  chmodSync(path, fileMode);
  chmodSync(dirname(path), folderMode);
  onTestFinished(() => chmodSync(dirname(path), 0o700));
  const outcome = JSON.parse(execFileSync(process.execPath, [SHOP_PROCESS, path, 't', 'Refund A1', 'unprivileged']));
  expectFailure(outcome, path, /is read-only. Let this user write/);
  expect(outcome.paid).toEqual([]);
  expect(readFileSync(path).equals(before)).toBe(true);
});

test('a lock that is never let go ends the run, and does not block the event loop', async () => {
  const shop = await stored();
  using other = new DatabaseSync(shop.path);
  other.exec('BEGIN IMMEDIATE');
  // Only a timer moves this clock, so a wait that blocked would never end.
  let now = performance.now();
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  using _timer = setInterval(() => (now += 500), 5);
  expectFailure(await shop.agent.thread('t').send(REFUND_ALL), shop.path, /stayed locked for 5 s. Close the program/);
  expect(shop.paid).toEqual([]);
  other.exec('COMMIT');
  await expectRecovery(shop);
});

const overwrite = (change) => (path) => writeFileSync(path, change(readFileSync(path)));
const sql = (text) => (path) => runSql(path, text);

test.each([
  ['overwritten pages', overwrite((bytes) => bytes.fill(0xff, PAGE_BYTES)), /is damaged. Restore it/],
  ['a file cut short', overwrite((bytes) => bytes.subarray(0, 2.5 * PAGE_BYTES)), /is damaged/],
  ['a missing entry', sql('DELETE FROM entries WHERE position = 1'), /is damaged.*"old" lacks entries/],
  [
    'an entry that is not JSON',
    sql("UPDATE entries SET entry = 'secret'"),
    /is damaged.*\(entry 0 of thread "old" is not JSON\)/,
  ],
  ['a missing table', sql('DROP TABLE entries'), /is damaged/],
  ['a text file', overwrite(() => 'Notes that matter.\n'), /is not a SQLite database. Choose another path/],
  ['a file of one byte', overwrite(() => 'x'), /is not a SQLite database/],
  ['a newer schema', sql('PRAGMA user_version = 2'), /schema version 2, and this release reads version 1. Upgrade/],
  [
    "another application's database",
    sql('PRAGMA journal_mode = DELETE; PRAGMA application_id = 0; PRAGMA user_version = 0'),
    /another application's database/,
  ],
])('%s is refused and left as it is, and a backup mends it', async (_, spoil, cause) => {
  const { path, agent, paid } = await stored();
  const backup = readFileSync(path);
  spoil(path);
  const spoiled = readFileSync(path);
  expectFailure(await agent.thread('old').send('Refund A1'), path, cause);
  expect(paid).toEqual([]);
  expect(readFileSync(path).equals(spoiled)).toBe(true);
  expect(readdirSync(dirname(path))).toEqual(['threads.db']);
  writeFileSync(path, backup);
  expect(await agent.thread('old').send('Refund A1')).toMatchObject({ status: 'done' });
});

test('a path that is a folder, or lies under a file, is named', async () => {
  const [folder, file] = [scratchFile(), scratchFile()];
  mkdirSync(folder);
  writeFileSync(file, '');
  for (const path of [folder, `${file}/threads.db`, `${file}/deeper/threads.db`]) {
    expectFailure(await shopAt(path).agent.run('Refund A1'), path, /cannot be opened. Check that the path/);
  }
});
