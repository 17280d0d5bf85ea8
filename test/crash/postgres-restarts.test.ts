// The same cases, each on a server of its own that goes down during a thread's first reply and inside every write.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, describe, expect, vi } from 'vitest';
import { needPostgres, startPostgres } from '../support/postgres.ts';
import { crashCases } from './cases.ts';

vi.setConfig({ maxConcurrency: 5, testTimeout: 90_000 });
const databases = new Map();

// It answers while the database is down, so the run's next append finds nobody there.
const breaker = createServer((request, response) => {
  const database = databases.get(request.url);
  database.isBack = database.isBack.then(async () => {
    await database.server.down(database.turn++ % 2 ? 'immediate' : 'fast');
    response.end();
    await database.server.up();
    database.restarts++;
  });
}).listen(0, '127.0.0.1');
await once(breaker, 'listening');
afterAll(() => void breaker.close());

async function addressIn(_folder, onTestFinished) {
  const server = await startPostgres();
  const database = { server, isBack: Promise.resolve(), turn: databases.size, restarts: 0 };
  databases.set(`/${server.port}`, database);
  onTestFinished(async () => {
    await database.isBack.finally(server.stop);
    expect(database.restarts).toBeGreaterThan(0);
  });
  return server.url;
}

describe.skipIf(!needPostgres())('on a PostgreSQL that restarts', () => {
  crashCases(addressIn, { breaker: `http://127.0.0.1:${breaker.address().port}` });
});
