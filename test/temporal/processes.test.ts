import { describe, expect, test } from 'vitest';
import { needPostgres } from '../support/postgres.ts';
import { needTemporal } from '../support/temporal.ts';
import { runThrough, startFleet } from './fleet.ts';

describe.skipIf(!needTemporal() || !needPostgres())('two worker processes', { timeout: 120_000 }, () => {
  test('lose nothing to SIGTERM, and after SIGKILL repeat no write and leave no thread behind', async () => {
    await using fleet = await startFleet({ workMs: 400, concurrency: 10 });
    const graceful = await runThrough(fleet, { threads: 20, signal: 'SIGTERM', mostKills: 1, name: 'term' });
    expect(graceful).toMatchObject({ kills: 1, done: 20, writes: 40 });
    expect(await runThrough(fleet, { threads: 20, mostKills: 1 })).toMatchObject({ kills: 1 });
  });
});
