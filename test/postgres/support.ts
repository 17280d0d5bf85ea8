import { afterAll } from 'vitest';
import { needPostgres, startPostgres } from '../support/postgres.ts';

/** A server for the tests of one file, or `undefined` if they must be skipped. */
export async function serverForFile() {
  if (!needPostgres()) return undefined;
  const server = await startPostgres();
  afterAll(server.stop);
  return server;
}
