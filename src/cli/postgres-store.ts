import type { Store } from '../store.ts';
import { postgres } from '../stores/postgres.ts';
import { isFromDotEnv, loadDotEnv, variable } from './environment.ts';
import { UsageError } from './exit.ts';
import { closeAtEnd } from './opened.ts';

const FORM = 'postgres://user@host/database, with any special character of a password percent-encoded';

function urlOf(address: string): string {
  const name = address.match(/^env:(\w+)$/)?.[1];
  const text = name === undefined ? address.trim() : variable(name);
  if (text === undefined) throw new UsageError(`--store: ${name} is not set. Put it in the environment or in .env.`);
  const url = URL.parse(text);
  // A bare / ? or # in a password would move the rest of it to where errors quote it.
  if (!url || !/^postgres(ql)?:\/\/[^/?#]*(\/[^@?#]*)?(\?\w+=[^#]*)?$/.test(text))
    throw new UsageError(`${name ?? '--store'} is not a PostgreSQL URL. Write it as ${FORM}.`);
  // The folder may be a stranger's, so its .env cannot say where the shell's password goes.
  const redirect = [name, !url.host && 'PGHOST'].find((source) => source && isFromDotEnv(source));
  if (redirect && !url.password && variable('PGPASSWORD') && !isFromDotEnv('PGPASSWORD'))
    throw new UsageError(`.env sets ${redirect}, and PGPASSWORD comes from your shell. Set both in the same place.`);
  return text;
}

/** Connects at once, so that a wrong address is named before a model is paid or a server listens. */
export async function openPostgres(address: string): Promise<Store> {
  await loadDotEnv();
  const connectionString = urlOf(address);
  const { Pool } = await import('pg').catch((cause) => {
    if (cause.code !== 'ERR_MODULE_NOT_FOUND') throw cause;
    throw new UsageError('A PostgreSQL store needs the pg package. Install it with `npm install pg`.');
  });
  // Without these limits, pg waits for ever on a server that has gone silent.
  const pool = new Pool({ connectionString, connectionTimeoutMillis: 10_000, query_timeout: 20_000 });
  closeAtEnd(() => pool.end());
  const store = postgres(pool);
  await store.list({ limit: 0 });
  return store;
}
