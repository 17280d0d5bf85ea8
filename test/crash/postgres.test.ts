import { describe, test, vi } from 'vitest';
import { serverForFile } from '../postgres/support.ts';
import { crashCases } from './cases.ts';
import { killAtRandom } from './kills.ts';

vi.setConfig({ maxConcurrency: 8, testTimeout: 60_000 });
const server = await serverForFile();

describe.skipIf(!server)('on PostgreSQL', () => {
  test.concurrent('kills at random moments repeat no write and lose nothing', async ({ expect }) => {
    const address = await server.createDatabase();
    const { kills, faults } = await killAtRandom({ threads: 4, killsEach: 2, seed: 1, address });
    expect({ kills, faults }).toEqual({ kills: 8, faults: [] });
  });

  crashCases(() => server.createDatabase());
});
