import { describe, expect, test } from 'vitest';
import { needPostgres } from '../support/postgres.ts';
import { needTemporal } from '../support/temporal.ts';
import { runThrough, startFleet } from './fleet.ts';

describe.skipIf(!needTemporal() || !needPostgres())('worker processes', { timeout: 240_000, concurrent: true }, () => {
  test('lose nothing to SIGTERM, and after SIGKILL repeat no write and leave no thread behind', async () => {
    await using fleet = await startFleet({ workMs: 400, concurrency: 10 });
    const graceful = await runThrough(fleet, { threads: 20, signal: 'SIGTERM', mostKills: 1, name: 'term' });
    expect(graceful).toMatchObject({ kills: 1, done: 20, writes: 40 });
    expect(await runThrough(fleet, { threads: 20, mostKills: 1 })).toMatchObject({ kills: 1 });
  });

  test('give up on a read that kills them, and not on the thread beside it', async () => {
    await using fleet = await startFleet({ workMs: 0, concurrency: 10, size: 0 });
    const threads = ['slow', 'fatal'].map((id) => fleet.client.thread(id));
    for (const thread of threads) await thread.send(thread.id);
    const results = Promise.all(threads.map((thread) => thread.result()));
    for (let isOver = false; !isOver;) {
      const { exited } = fleet.spawnWorker();
      // No exit code means that it was killed.
      const crashed = exited.then((code) => expect(code).toBe(null));
      isOver = await Promise.race([crashed.then(() => false), results.then(() => true)]);
    }
    expect(await results).toMatchObject([{ status: 'waiting' }, { status: 'failed', error: { code: 'crashLoop' } }]);
    expect(fleet.writes()).toEqual(Array(5).fill('crash'));
    expect(await fleet.agent.threads({ status: 'failed' })).toMatchObject([{ id: 'fatal' }]);
  });
});
