import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { amount, flag, section, text } from '../settings.ts';
import { feature } from './feature.ts';
import { resultsFolder } from './long-results.ts';

const paths = z.array(z.string(), 'expected a list of paths').default([]);
const settings = section({ root: text, shell: flag, timeoutMs: amount, hidden: paths, readOnly: paths });

const DEFINES_AGENT = /^(.*[.-])?agent\.(ya?ml|[cm]?[jt]s)$/i;

export const workspace = feature({
  schema: z.preprocess((value) => (typeof value === 'string' ? { root: value } : value), settings),
  async load({ root = '.', hidden, readOnly, ...options }, place) {
    const { folder, storePath } = place;
    const store = storePath ? ['', '-wal', '-shm', '-journal'].map((suffix) => resolve(storePath + suffix)) : [];
    // What the next start of this command obeys or runs, outside the sandbox.
    const definitions = readdirSync(folder).filter((name) => DEFINES_AGENT.test(name));
    const installation = import.meta.dirname.match(/^.*?[\\/]node_modules(?=[\\/])/) ?? [];
    const tools = (await import('../../../tools/workspace/index.ts')).workspace(resolve(folder, root), {
      ...options,
      hidden: [...hidden, ...store, resolve('.env'), `${resultsFolder(place)}/`],
      readOnly: [...readOnly, ...definitions.map((name) => join(folder, name)), ...installation],
    });
    return { tools };
  },
});
