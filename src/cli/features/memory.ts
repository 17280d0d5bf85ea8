import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { DEFAULT_STORE } from '../flags.ts';
import { section, text } from '../settings.ts';
import { feature } from './feature.ts';

export const memory = feature({
  schema: z.preprocess((value) => (typeof value === 'string' ? { file: value } : value), section({ file: text })),
  async load({ file }, { folder, storePath = DEFAULT_STORE }) {
    const { userMemory } = await import('../../../tools/memory.ts');
    const path = file ? resolve(folder, file) : resolve(dirname(storePath), 'memory.db');
    if (path === resolve(storePath)) throw new Error('memory: threads are kept in that file. Name another.');
    return { tools: userMemory(path).tools, privateFiles: [path] };
  },
});
