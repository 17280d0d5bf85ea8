import { globSync } from 'node:fs';
import { posix } from 'node:path';
import { readProjectFile, root } from './project.ts';

const STATIC = /^(?:import|export) (type )?(?:[^'";=]*? from )?'([^']+)'/gm;
const DYNAMIC = /\bimport\(\s*'([^']+)'/g;

export const sourceFiles = globSync('{machines,src,tools}/**/*.{ts,tsx}', { cwd: root }).map((path) =>
  path.replaceAll('\\', '/'),
);

/** What a file imports, as biome formats it. A local target is a path from the project's root. */
export function importsOf(file: string) {
  const text = readProjectFile(file);
  const found = [
    ...[...text.matchAll(STATIC)].map(([, type, specifier]) => ({ specifier, kind: type ? 'type' : 'static' })),
    ...[...text.matchAll(DYNAMIC)].map(([, specifier]) => ({ specifier, kind: 'dynamic' })),
  ];
  return found.map(({ specifier, kind }) => {
    const local = specifier.startsWith('.');
    return { file, kind, local, target: local ? posix.join(posix.dirname(file), specifier) : specifier };
  });
}

export const allImports = sourceFiles.flatMap(importsOf);

export const packageOf = (specifier: string) => specifier.match(/^(@[^/]+\/)?[^/]+/)?.[0];
