import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync, type StatementSync } from 'node:sqlite';
import { newerSchema, Refusal } from './rows.ts';
import { noDatabase } from './sqlite-errors.ts';

/** "AgCh" */
const APPLICATION_ID = 0x41674368;
const SCHEMA_VERSION = 1;

// Entries name their thread by number, so that a long id is not repeated in each row and again in the index.
const SCHEMA = `
  CREATE TABLE threads (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    length INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    owner TEXT,
    status TEXT NOT NULL DEFAULT 'running',
    holder TEXT,
    leased_until INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX threads_by_status ON threads (status, updated_at);
  CREATE INDEX threads_by_owner ON threads (owner, updated_at) WHERE owner IS NOT NULL;
  CREATE TABLE entries (
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    position INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (thread, position)
  ) STRICT;
  CREATE TABLE business_keys (key TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${SCHEMA_VERSION};
`;

// Closing folds the write-ahead log into the file. One listener serves every open file.
const open = new Set<SqliteFile>();
function closeAll(): void {
  for (const file of open) file.close();
}

function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    // An existing file must not be opened here: closing it would drop every lock that this process has on it.
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
}

/** One connection to a store's file. It never waits for a lock, since that would block the event loop. */
export class SqliteFile {
  #db: DatabaseSync;
  #statements = new Map<string, StatementSync>();
  #isDurable = true;

  constructor(path: string) {
    createPrivately(path);
    // SQLite would take a file of one byte for an empty one, and overwrite it.
    if (statSync(path).size === 1) throw noDatabase();
    this.#db = new DatabaseSync(path, { timeout: 0 });
    try {
      const isBlank = this.#isBlank();
      // With the default page of 4 KB, entries of just over 2 KB would leave half of the file empty.
      this.#db.exec(`
        PRAGMA page_size = 16384;
        PRAGMA journal_mode = WAL;
        PRAGMA journal_size_limit = ${20 * 2 ** 20};
        PRAGMA synchronous = FULL;
        PRAGMA fullfsync = ON;
      `);
      // Another process may have created the tables since we looked.
      if (isBlank) this.write(true, () => this.#isBlank() && this.#db.exec(SCHEMA));
    } catch (error) {
      this.#db.close();
      throw error;
    }
    if (open.size === 0) process.on('exit', closeAll);
    open.add(this);
  }

  sql(text: string): StatementSync {
    return this.#statements.getOrInsertComputed(text, () => this.#db.prepare(text));
  }

  /** Sees the file as of one moment. */
  read<T>(work: () => T): T {
    return this.#transaction('BEGIN', work);
  }

  /** All or nothing. A durable write is synced to the disk, along with every write before it. */
  write<T>(durable: boolean, work: () => T): T {
    if (durable !== this.#isDurable) this.#db.exec(`PRAGMA synchronous = ${durable ? 'FULL' : 'NORMAL'}`);
    this.#isDurable = durable;
    return this.#transaction('BEGIN IMMEDIATE', work);
  }

  close(): void {
    open.delete(this);
    if (open.size === 0) process.off('exit', closeAll);
    this.#db.close();
  }

  #transaction<T>(begin: string, work: () => T): T {
    this.sql(begin).run();
    try {
      const result = work();
      this.sql('COMMIT').run();
      return result;
    } finally {
      if (this.#db.isTransaction) this.#db.exec('ROLLBACK');
    }
  }

  /** False for a store of this release. Anything else is refused, before a byte of it is changed. */
  #isBlank(): boolean {
    const { id, version, objects } = this.sql(
      `SELECT application_id AS id, user_version AS version, (SELECT count(*) FROM sqlite_schema) AS objects
       FROM pragma_application_id, pragma_user_version`,
    ).get() as { id: number; version: number; objects: number };
    if (id === 0 && version === 0 && objects === 0) return true;
    if (id !== APPLICATION_ID)
      throw new Refusal("is another application's database. Give agentchart a file of its own");
    if (version <= SCHEMA_VERSION) return false;
    throw newerSchema(version, SCHEMA_VERSION);
  }
}
