import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { bundle } from './bundle.ts';

/** The goal is 30 KB, which the core does not meet. This ceiling keeps it from growing; lower it as the core shrinks. */
const CEILING_KB = 44;

test(`the core with XState stays within ${CEILING_KB} KB, minified and gzipped`, async () => {
  const chunks = await bundle(join(import.meta.dirname, 'core.ts'), {
    external: ['@cfworker/json-schema', 'cockatiel', 'p-queue'],
  });
  // These load only for an agent that has a plain JSON Schema, a breaker or a throttle.
  expect(chunks).toMatchObject([{ imports: [] }]);
  expect(gzipSync(chunks[0].code, { level: 9 }).length / 1024).toBeLessThanOrEqual(CEILING_KB);
});
