import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { DEFAULT_STORE } from '../flags.ts';
import { amount, flag, section, text } from '../settings.ts';
import { feature } from './feature.ts';
import { resultsFolder } from './long-results.ts';

const paths = z.array(z.string(), 'expected a list of paths').default([]);
const settings = section({ root: text, shell: flag, timeoutMs: amount, hidden: paths, readOnly: paths });

const withSideFiles = (path: string): string[] => ['', '-wal', '-shm', '-journal'].map((suffix) => path + suffix);

function definesAgent(folder: string, name: string): boolean {
  if (/^(.*[.-])?agent\.(ya?ml|[cm]?[jt]s)$/i.test(name)) return true;
  try {
    return /\.ya?ml$/i.test(name) && /^\uFEFF?workspace\s*:/m.test(readFileSync(join(folder, name), 'utf8'));
  } catch {
    return false;
  }
}

export const workspace = feature({
  schema: z.preprocess((value) => (typeof value === 'string' ? { root: value } : value), settings),
  async load({ root = '.', hidden, readOnly, ...options }, place) {
    const { folder, storePath, sources, privateFiles } = place;
    const memories = resolve(dirname(storePath ?? DEFAULT_STORE), 'memory.db');
    const databases = [...(storePath ? [resolve(storePath)] : []), ...privateFiles].flatMap(withSideFiles);
    // What the next start of this command obeys or runs, outside the sandbox.
    const definitions = readdirSync(folder).filter((name) => definesAgent(folder, name));
    const installation = import.meta.dirname.match(/^.*?[\\/]node_modules(?=[\\/])/) ?? [];
    const tools = (await import('../../../tools/workspace/index.ts')).workspace(resolve(folder, root), {
      ...options,
      hidden: [...hidden, ...databases, memories, resolve('.env'), `${resultsFolder(place)}/`],
      readOnly: [...readOnly, ...sources, ...definitions.map((name) => join(folder, name)), ...installation],
    });
    return { tools };
  },
});
