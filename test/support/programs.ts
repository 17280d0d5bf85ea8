import { accessSync, constants } from 'node:fs';
import { delimiter, resolve } from 'node:path';

function isExecutable(path: string) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * The path of the first of these programs, on PATH or by its full path. If there is none it says so loudly, or throws when CI is set.
 *
 *     const chromium = needProgram('chromium', 'google-chrome');
 *     test.skipIf(!chromium)('the page shows the chart', …);
 *
 * Add the program to `.ci/run` too.
 */
export function needProgram(...names: string[]) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const path = names.flatMap((name) => folders.map((folder) => resolve(folder, name))).find(isExecutable);
  if (path) return path;
  const missing = `${names.join(' or ')} is not on PATH`;
  if (process.env.CI) throw new Error(`${missing}, and CI allows no skipped test. Install it in .ci/run.`);
  // Not console.warn, which a reporter may hide.
  process.stderr.write(`\n*** SKIPPED TESTS: ${missing}. Install it to run them. ***\n`);
  return undefined;
}
