import { resolve } from 'node:path';
import { z } from 'zod';
import { feature } from './feature.ts';

const FOLDERS = 'expected the path of a folder, or a list of them';
const path = z.string(FOLDERS).min(1);

export const skills = feature({
  schema: z.union([path, z.array(path).min(1, FOLDERS)], FOLDERS),
  async load(paths, { folder }) {
    const { skills } = await import('../../../tools/skills.ts');
    return { tools: skills([paths].flat().map((path) => resolve(folder, path))).tools };
  },
});
