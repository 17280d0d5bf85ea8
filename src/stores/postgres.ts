import { checkOptions, type Kinds } from '../check-options.ts';
import type { Store } from '../store.ts';
import { Database, type PostgresPool } from './postgres-database.ts';
import { explain } from './postgres-errors.ts';
import { append, list, read, readKey, remove, renew } from './postgres-queries.ts';

export type { PostgresPool };

export type PostgresOptions = {
  /** The schema that holds the tables. By default `agentchart`. */
  schema?: string;
  /** How long to wait for a database that has gone away, before calls fail. By default 30 s. */
  outageMs?: number;
};

const OPTIONS: Kinds<PostgresOptions> = { schema: ['text'], outageMs: ['a number'] };

const guarded = new WeakSet<PostgresPool>();

function fail(error: unknown): never {
  throw explain(error);
}

/** Keeps threads in PostgreSQL, which many machines can share. The tables are made on first use. The pool stays yours to end. */
export function postgres(pool: PostgresPool, options: PostgresOptions = {}): Store {
  checkOptions('postgres()', options, OPTIONS);
  const { schema = 'agentchart', outageMs = 30_000 } = options;
  // A lone Client would not connect again after a restart.
  if (typeof pool?.query !== 'function' || typeof pool.totalCount !== 'number')
    throw new TypeError('postgres() takes a Pool of the pg package, such as new Pool({ connectionString }).');
  if (!/^[a-z_][a-z\d_]{0,62}$/.test(schema))
    throw new TypeError('`schema` must be up to 63 lower-case letters, digits and underscores, with no digit first.');
  if (!Number.isFinite(outageMs) || outageMs < 0)
    throw new TypeError('`outageMs` must be a finite number of milliseconds, 0 or more.');

  // The pool drops an idle connection that breaks, and then emits an error, which ends the process if nobody listens.
  if (!guarded.has(pool)) pool.on('error', () => {});
  guarded.add(pool);

  const db = new Database(pool, schema, outageMs);
  return {
    read: (id, from) => read(db, id, from).catch(fail),
    append: (id, change) => append(db, id, change).catch(fail),
    renew: (id, holder, ms) => renew(db, id, holder, ms).catch(fail),
    key: (key) => readKey(db, key).catch(fail),
    list: (filter) => list(db, filter).catch(fail),
    delete: (id) => remove(db, id).catch(fail),
  };
}
