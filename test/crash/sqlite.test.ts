import { join } from 'node:path';
import { test, vi } from 'vitest';
import { crashCases } from './cases.ts';
import { killAtRandom } from './kills.ts';

// Most of a case is spent waiting for a lease to run out.
vi.setConfig({ maxConcurrency: 8 });

test.concurrent('kills at random moments repeat no write and lose nothing', async ({ expect }) => {
  const { kills, faults } = await killAtRandom({ threads: 4, killsEach: 2, seed: 1 });
  expect({ kills, faults }).toEqual({ kills: 8, faults: [] });
});

crashCases((folder) => join(folder, 'threads.db'));
