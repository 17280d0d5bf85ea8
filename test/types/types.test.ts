import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { root } from '../support/project.ts';

const MOST_CHARS = 400;
const cwd = import.meta.dirname;
const mistakes = readFileSync(join(cwd, 'mistakes.ts'), 'utf8')
  .split('\n')
  .map((text, at) => [...text.split('; // '), `mistakes.ts(${at + 1},`])
  .filter((parts) => parts.length === 3);
let errors: string[];

beforeAll(() => {
  const tsc = join(root, 'node_modules/typescript/bin/tsc');
  const { stdout } = spawnSync(process.execPath, [tsc, '--pretty', 'false'], { cwd, encoding: 'utf8' });
  errors = stdout.trim().split(/\n(?=\S)/);
}, 120_000);

test('arguments, context, output and events are inferred', () => {
  expect(errors.filter((error) => !mistakes.some(([, , place]) => error.startsWith(place)))).toEqual([]);
});

test.each(mistakes)('%s gives one short error', (_code, words, place) => {
  const found = errors.filter((error) => error.startsWith(place));
  expect(found).toEqual([expect.stringContaining(words)]);
  expect(found[0].length, found[0]).toBeLessThanOrEqual(MOST_CHARS);
});
