import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../store.ts';
import { explain, isLocked, LOCK_WAIT_MS } from './sqlite-errors.ts';
import { SqliteFile } from './sqlite-file.ts';
import { append, list, read, readKey, remove, renew } from './sqlite-queries.ts';

/** A store in one file. `close` lets go of the file until the next use; the end of the process does so too. */
export type SqliteStore = Store & Disposable & { close(): void };

/** Keeps threads in a SQLite file, which processes on one machine can share. It is opened or created on first use. */
export function sqlite(path: string): SqliteStore {
  if (typeof path !== 'string' || path.trim() === '' || path === ':memory:') {
    throw new TypeError('sqlite() takes the path of a file, such as "threads.db". For no file, use memory().');
  }
  const fullPath = resolve(path);
  let opened: SqliteFile | undefined;
  let lastWrite: Promise<unknown> = Promise.resolve();

  function close(): void {
    opened?.close();
    opened = undefined;
  }

  async function use<T>(work: (file: SqliteFile) => T, since = performance.now()): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        opened ??= new SqliteFile(fullPath);
        return work(opened);
      } catch (error) {
        if (!isLocked(error) || performance.now() - since > LOCK_WAIT_MS) {
          // A connection remembers that its file was read-only, so the next use starts afresh.
          close();
          throw explain(fullPath, error);
        }
      }
      await sleep(Math.random() * Math.min(tries, 20));
    }
  }

  // Writes keep their order while they wait for a lock, or a late heartbeat would revive a lease that was just freed.
  function write<T>(durable: boolean, work: (file: SqliteFile) => T): Promise<T> {
    const since = performance.now();
    const written = lastWrite.then(() => use((file) => file.write(durable, () => work(file)), since));
    lastWrite = written.catch(() => {});
    return written;
  }

  return {
    read: (id, from) => use((file) => file.read(() => read(file, id, from))),
    append: (id, change) => write(change.durable === true, (file) => append(file, id, change)),
    renew: (id, holder, ms) => write(false, (file) => renew(file, id, holder, ms)),
    key: (key) => use((file) => readKey(file, key)),
    list: (filter) => use((file) => list(file, filter)),
    delete: (id) => write(true, (file) => remove(file, id)),
    close,
    [Symbol.dispose]: close,
  };
}
