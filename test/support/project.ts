import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '../..');

export const readProjectFile = (path: string) => readFileSync(join(root, path), 'utf8');

export const manifest = JSON.parse(readProjectFile('package.json'));

/** The source file that `tsc` turns into a file of dist/. */
export const sourceOf = (built: string) => built.replace(/^(\.\/)?dist\//, '').replace(/\.js$/, '.ts');

/** The package's entry points, such as `agentchart/openai`, each with its source file. */
export const entryPoints = Object.entries<string | { types: string; default: string }>(manifest.exports).flatMap(
  ([subpath, target]) =>
    typeof target === 'string'
      ? []
      : [{ specifier: manifest.name + subpath.slice(1), source: sourceOf(target.default), target }],
);
