// The tests that each mutant meets: the quick ones, which start no process.
import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

export default defineConfig({
  ...base,
  test: {
    include: ['test/core/*.test.ts', 'test/machines/*.test.ts'],
    exclude: ['**/streams.test.ts'],
    isolate: false,
    testTimeout: 3000,
  },
});
