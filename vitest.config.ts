import { join } from 'node:path';
import { defineConfig } from 'vitest/config';
import { entryPoints, root } from './test/support/project.ts';

/** Tests on a browser, a database server, Temporal or killed processes. They are slow, so `npm test` leaves them out. */
const SYSTEM = [
  'test/{browser,crash,postgres,temporal}/**/*.test.ts',
  'test/react/browser.test.ts',
  'test/otel/command.test.ts',
  'test/inspector/{page,stately}.test.ts',
];

export default defineConfig({
  resolve: {
    // Tests and the docs' samples import the package by name and get its source.
    alias: entryPoints.map(({ specifier, source }) => ({
      find: new RegExp(`^${RegExp.escape(specifier)}$`),
      replacement: join(root, source),
    })),
  },
  test: {
    projects: [
      {
        extends: true,
        test: { name: 'quick', include: ['test/**/*.test.{ts,tsx}'], exclude: [...SYSTEM, '**/node_modules'] },
      },
      { extends: true, test: { name: 'system', include: SYSTEM } },
    ],
    globalSetup: 'src/inspector/page/build.ts',
    // Many tests mostly wait for a process or a lease.
    maxWorkers: '150%',
    // Many tests start real processes, which a busy machine slows down.
    testTimeout: 30_000,
    hookTimeout: 30_000,
  },
});
