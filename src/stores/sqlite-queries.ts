import { isTaken, settledKey } from '../memory-store.ts';
import type { Append, Entry, KeyRecord, ThreadFilter, ThreadInfo } from '../store.ts';
import { checksumOf, type EntryRow, entriesIn, parse } from './rows.ts';
import type { SqliteFile } from './sqlite-file.ts';

type ThreadRow = { number: number; length: number; leased_until: number };

const threadRow = (file: SqliteFile, id: string): ThreadRow | undefined =>
  file.sql('SELECT number, length, leased_until FROM threads WHERE id = ?').get(id) as ThreadRow | undefined;

const leaseEnd = (ms: number): number => ms && Date.now() + Math.ceil(ms);

export function read(file: SqliteFile, id: string, from: number): { entries: Entry[]; leased: boolean } | undefined {
  const thread = threadRow(file, id);
  if (!thread) return undefined;
  const rows = file
    .sql('SELECT entry, checksum FROM entries WHERE thread = ? AND position >= ? ORDER BY position')
    .all(thread.number, from) as EntryRow[];
  return { entries: entriesIn(rows, id, from, thread.length), leased: thread.leased_until > Date.now() };
}

export function readKey(file: SqliteFile, key: string): KeyRecord | undefined {
  const row = file.sql('SELECT record FROM business_keys WHERE key = ?').get(key);
  return row && parse(row.record as string);
}

function writeKey(file: SqliteFile, key: string, record: KeyRecord | undefined): void {
  if (!record) return void file.sql('DELETE FROM business_keys WHERE key = ?').run(key);
  file
    .sql('INSERT INTO business_keys VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET record = excluded.record')
    .run(key, JSON.stringify(record));
}

export function append(file: SqliteFile, id: string, change: Append): 'stored' | 'conflict' | 'claimed' {
  const { position, entry, driver, settle = [], claim } = change;
  const thread = threadRow(file, id);
  if (position !== (thread?.length ?? 0)) return 'conflict';
  if (claim && isTaken(claim.key, readKey(file, claim.key), settle)) return 'claimed';
  for (const record of settle) writeKey(file, record.key, settledKey(readKey(file, record.key), record));
  if (claim) writeKey(file, claim.key, claim);

  const { number } = file
    .sql(
      `INSERT INTO threads (id, length, updated_at) VALUES (?, ?, ?)
       ON CONFLICT (id) DO UPDATE SET length = excluded.length, updated_at = excluded.updated_at RETURNING number`,
    )
    .get(id, position + 1, Date.now()) as ThreadRow;
  const json = JSON.stringify(entry);
  file.sql('INSERT INTO entries VALUES (?, ?, ?, ?)').run(number, position, checksumOf(id, position, json), json);
  if (driver) {
    file
      .sql('UPDATE threads SET owner = ?, status = ?, holder = ?, leased_until = ? WHERE number = ?')
      .run(driver.owner, driver.status, driver.holder, leaseEnd(driver.leaseMs), number);
  }
  return 'stored';
}

export function renew(file: SqliteFile, id: string, holder: string, ms: number): void {
  file.sql('UPDATE threads SET leased_until = ? WHERE id = ? AND holder = ?').run(leaseEnd(ms), id, holder);
}

export function list(file: SqliteFile, { status, owner, limit }: ThreadFilter): ThreadInfo[] {
  const filters = Object.entries({ status, owner }).filter((pair): pair is [string, string] => pair[1] !== undefined);
  const where = filters.map(([column]) => `${column} = ?`).join(' AND ') || 'TRUE';
  const rows = file
    .sql(
      `SELECT id, owner, status, leased_until > ? AS leased, updated_at AS "updatedAt" FROM threads
       WHERE ${where} ORDER BY updated_at DESC, number DESC LIMIT ?`,
    )
    .all(Date.now(), ...filters.map(([, value]) => value), Math.min(limit ?? Infinity, Number.MAX_SAFE_INTEGER));
  return rows.map((row) => ({ ...row, leased: row.leased === 1 }) as ThreadInfo);
}

export function remove(file: SqliteFile, id: string): void {
  file.sql('DELETE FROM threads WHERE id = ?').run(id);
}
