// Browser bundle (minified, gzip) of an adapter, and disk size of the packages it needs.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { builtinModules } from 'node:module';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

const root = dirname(import.meta.dirname);
const bytesIn = (dir) =>
  readdirSync(dir, { withFileTypes: true }).reduce(
    (sum, e) =>
      sum +
      (e.name === 'node_modules' ? 0 : e.isDirectory() ? bytesIn(join(dir, e.name)) : statSync(join(dir, e.name)).size),
    0,
  );

/** Adds a package, its dependencies and its required peers to `seen`. */
function collect(name, from, seen) {
  const dir = join(from, 'node_modules', name);
  if (!existsSync(dir)) return from === root || collect(name, dirname(from), seen);
  if (seen.has(dir)) return;
  seen.add(dir);
  const pkg = JSON.parse(readFileSync(join(dir, 'package.json')));
  const peers = Object.keys(pkg.peerDependencies ?? {}).filter((p) => !pkg.peerDependenciesMeta?.[p]?.optional);
  for (const dep of [...Object.keys({ ...pkg.dependencies, ...pkg.optionalDependencies }), ...peers])
    collect(dep, dir, seen);
}

export async function size(contestant) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [`adapters/${contestant.split(':')[0]}.mjs`],
    external: ['node:*', 'agentchart/sqlite', '@langchain/langgraph-checkpoint-sqlite', ...builtinModules],
    bundle: true,
    minify: true,
    format: 'esm',
    platform: 'browser',
    write: false,
    metafile: true,
    logLevel: 'silent',
  });
  const seen = new Set();
  for (const [path, { imports }] of Object.entries(metafile.inputs)) {
    if (path.includes('node_modules')) continue;
    for (const { original = '.' } of imports.filter(({ kind }) => kind === 'import-statement'))
      if (original[0] !== '.') collect(original.match(/^(@[^/]+\/)?[^/]+/)[0], root, seen);
  }
  const builtins = new Set(
    Object.values(metafile.outputs)[0]
      .imports.filter((i) => i.kind === 'import-statement')
      .map((i) => i.path),
  );
  return {
    'gzip KB': gzipSync(outputFiles[0].contents).length / 1024,
    'install MB': [...seen].reduce((sum, dir) => sum + bytesIn(dir), 0) / 2 ** 20,
    packages: String(seen.size),
    'needs Node': builtins.size ? 'yes' : 'no',
  };
}
