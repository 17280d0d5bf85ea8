import { join } from 'node:path';
import { defineConfig } from 'vitest/config';
import { entryPoints, root } from './test/support/project.ts';

export default defineConfig({
  resolve: {
    // Tests and the docs' samples import the package by name and get its source.
    alias: entryPoints.map(({ specifier, source }) => ({
      find: new RegExp(`^${RegExp.escape(specifier)}$`),
      replacement: join(root, source),
    })),
  },
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    globalSetup: 'src/inspector/page/build.ts',
    // Many tests mostly wait for a process or a lease.
    maxWorkers: '150%',
    // Many tests start real processes, which a busy machine slows down.
    testTimeout: 30_000,
    hookTimeout: 30_000,
  },
});
