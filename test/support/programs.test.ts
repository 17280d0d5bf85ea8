import { basename, dirname } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { needProgram } from './programs.ts';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test('a program is found under any of its names', () => {
  vi.stubEnv('PATH', dirname(process.execPath));
  expect(needProgram('no-such-program', basename(process.execPath))).toBe(process.execPath);
});

test('a missing program is announced, and fails in CI', () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  vi.stubEnv('CI', '');
  expect(needProgram('no-such-program')).toBeUndefined();
  expect(write).toHaveBeenCalledWith(expect.stringMatching(/SKIPPED.*no-such-program/));
  vi.stubEnv('CI', 'true');
  expect(() => needProgram('no-such-program')).toThrow(/CI allows no skip/);
});
