import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { sqlite } from 'agentchart/sqlite';
import { onTestFinished } from 'vitest';
import { shop } from './shop.ts';

/** A path in a folder that is removed after the test. */
export function scratchFile(name = 'threads.db') {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'agentchart-store-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, name);
}

export const SHOP_PROCESS = join(import.meta.dirname, 'shop-process.ts');

/** A store that is closed after the test, and an agent on it whose refunds go to `paid`. */
export function shopAt(path, options = { approval: false }) {
  const store = sqlite(path);
  onTestFinished(store.close);
  const paid = [];
  return { store, paid, agent: shop(store, (order) => void paid.push(order), options) };
}

export function runSql(path, sql) {
  using db = new DatabaseSync(path);
  db.exec(sql);
}
