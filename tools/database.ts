import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';

/** All or nothing. It takes the write lock first, so two processes wait for each other and never deadlock. */
export function transaction<T>(db: DatabaseSync, work: () => T): T {
  db.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    db.exec('COMMIT');
    return result;
  } finally {
    if (db.isTransaction) db.exec('ROLLBACK');
  }
}

/** Opens or makes a file that only this account can read. One that holds anything else is refused, unchanged. */
export function openDatabase(path: string, applicationId: number, schema: string): DatabaseSync {
  let opened: DatabaseSync | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    if (!existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });
    const db = new DatabaseSync(path, { timeout: 5000 });
    opened = db;
    db.exec('PRAGMA secure_delete = ON');
    transaction(db, () => {
      if (db.prepare('PRAGMA application_id').get()?.application_id === applicationId) return;
      if (db.prepare('SELECT 1 FROM sqlite_schema').get()) throw new Error('it holds other data');
      db.exec(`${schema}; PRAGMA application_id = ${applicationId}`);
    });
    return db;
  } catch (cause) {
    opened?.close();
    throw new Error(`Cannot use ${path}: ${(cause as Error).message}. Name a writable file of its own.`, { cause });
  }
}
