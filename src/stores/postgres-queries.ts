import { hash, randomBytes } from 'node:crypto';
import type { Append, Entry, KeyRecord, ThreadFilter, ThreadInfo, ThreadStatus } from '../store.ts';
import type { Database } from './postgres-database.ts';
import { OWNER_PREFIX } from './postgres-schema.ts';
import { checksumOf, type EntryRow, entriesIn, parse } from './rows.ts';

type Outcome = 'stored' | 'conflict' | 'claimed';

// By the database's clock, since machines' clocks differ.
const OVERDUE = '(extract(epoch FROM clock_timestamp() - leased_until) * 1000)::text AS overdue';
const isLeased = (db: Database, overdue: string | null): boolean => overdue !== null && Number(overdue) < db.graceMs;

// `text` holds no NUL or lone surrogate. JSON's escapes do, and leave an ordinary name as it is.
const escaped = (name: string): string => JSON.stringify(name).slice(1, -1);
const unescaped = (text: string): string => parse(`"${text}"`);
const hashOf = (name: string): string => `\\x${hash('sha256', escaped(name))}`;

/** A freed lease has no holder, so a heartbeat that is still on its way on another connection cannot revive it. */
const lease = (holder: string, ms: number): (string | null)[] =>
  ms > 0 ? [escaped(holder), `${Math.ceil(ms)} milliseconds`] : [null, null];

export async function read(
  db: Database,
  id: string,
  from: number,
): Promise<{ entries: Entry[]; leased: boolean } | undefined> {
  const rows = await db.rows<{ length: number; overdue: string | null } & EntryRow>(
    `SELECT length, ${OVERDUE}, entry, checksum FROM ${db.schema}.threads
     LEFT JOIN ${db.schema}.entries ON thread = number AND position >= $2 WHERE hash = $1 ORDER BY position`,
    [hashOf(id), from],
  );
  const [thread] = rows;
  if (!thread) return undefined;
  // With no entries to join, the thread's row comes alone.
  const entries = entriesIn(thread.entry === null ? [] : rows, id, from, thread.length);
  return { entries, leased: isLeased(db, thread.overdue) };
}

export async function readKey(db: Database, key: string): Promise<KeyRecord | undefined> {
  const [row] = await db.rows<{ record: string; result: string | null }>(
    `SELECT record, result FROM ${db.schema}.business_keys WHERE hash = $1`,
    [hashOf(key)],
  );
  return row && { ...parse<KeyRecord>(row.record), ...(row.result !== null && { result: unescaped(row.result) }) };
}

/** All appends lock keys in the same order, so none can deadlock. Changes to one key keep theirs. */
function keyChanges({ settle = [], claim }: Append): string | null {
  const changes = [...settle, ...(claim ? [claim] : [])].map(({ result, ...record }, index) => ({
    claims: index === settle.length,
    hash: hashOf(record.key),
    ref: escaped(record.ref),
    record: JSON.stringify(record),
    result: result === undefined ? null : escaped(result),
  }));
  changes.sort((a, b) => Number(a.hash > b.hash) - Number(a.hash < b.hash));
  return changes.length > 0 ? JSON.stringify(changes) : null;
}

export async function append(db: Database, id: string, change: Append): Promise<Outcome> {
  const { position, entry, driver } = change;
  const json = JSON.stringify(entry);
  // Two processes can append the same text, so only a token tells a repeat of this append from a rival's.
  const token = randomBytes(8).readBigInt64BE().toString();
  const listing = driver
    ? [driver.status, driver.owner && escaped(driver.owner), ...lease(driver.holder, driver.leaseMs)]
    : [null, null, null, null];
  const [row] = await db.rows<{ outcome: Outcome }>(
    `SELECT ${db.schema}.append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) AS outcome`,
    [hashOf(id), escaped(id), position, token, checksumOf(id, position, json), json, ...listing, keyChanges(change)],
  );
  return row?.outcome as Outcome;
}

export async function renew(db: Database, id: string, holder: string, ms: number): Promise<void> {
  // A heartbeat that a crash loses does no harm, so it does not wait for the disk.
  await db.rows(
    `UPDATE ${db.schema}.threads SET holder = $3, leased_until = clock_timestamp() + $4::interval
     WHERE hash = $1 AND holder = $2 RETURNING set_config('synchronous_commit', 'off', true)`,
    [hashOf(id), escaped(holder), ...lease(holder, ms)],
  );
}

export async function list(db: Database, { status, owner, limit }: ThreadFilter): Promise<ThreadInfo[]> {
  type Row = { id: string; owner: string | null; status: ThreadStatus; overdue: string | null; ms: string };
  // The statement is planned with its values, so a filter that is null costs nothing.
  const rows = await db.rows<Row>(
    `SELECT id, owner, status, ${OVERDUE}, floor(extract(epoch FROM updated_at) * 1000)::text AS ms
     FROM ${db.schema}.threads WHERE ($1::text IS NULL OR status = $1)
       AND ($2::text IS NULL OR owner = $2 AND left(owner, ${OWNER_PREFIX}) = left($2, ${OWNER_PREFIX}))
     ORDER BY updated_at DESC LIMIT $3`,
    [status, owner && escaped(owner), Math.min(limit ?? Infinity, Number.MAX_SAFE_INTEGER)],
  );
  return rows.map(({ ms, overdue, ...row }) => ({
    ...row,
    id: unescaped(row.id),
    owner: row.owner && unescaped(row.owner),
    leased: isLeased(db, overdue),
    updatedAt: Number(ms),
  }));
}

export async function remove(db: Database, id: string): Promise<void> {
  await db.rows(`DELETE FROM ${db.schema}.threads WHERE hash = $1`, [hashOf(id)]);
}
