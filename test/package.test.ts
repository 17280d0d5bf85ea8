// Quick checks of package.json. `npm run check:package` packs and installs the package for real.
import { expect, test } from 'vitest';
import { allImports, packageOf, sourceFiles } from './support/imports.ts';
import { entryPoints, manifest, readProjectFile, sourceOf } from './support/project.ts';

test.each(entryPoints)('$specifier is built from a source file, with its types first', ({ source, target }) => {
  expect(sourceFiles.map((file) => file.replace(/x$/, ''))).toContain(source);
  expect(Object.entries(target)).toEqual([
    ['types', target.default.replace(/\.js$/, '.d.ts')],
    ['default', target.default],
  ]);
});

test('the command is a Node script', () => {
  expect(readProjectFile(sourceOf(manifest.bin.agentchart))).toMatch(/^#!\/usr\/bin\/env node\n/);
});

// The inspector's page ships as one built file, with its libraries inside.
const imported = new Set(
  allImports
    .filter(({ file }) => !file.startsWith('src/inspector/page/'))
    .filter(({ local, target }) => !local && !target.startsWith('node:'))
    .map(({ target }) => packageOf(target)),
);

test('every library that the source imports is declared for users', () => {
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  expect([...imported.difference(new Set(declared))]).toEqual([]);
});

test('users install no dependency that the source never imports', () => {
  expect(Object.keys(manifest.dependencies).filter((name) => !imported.has(name))).toEqual([]);
});

test('the lock file agrees with package.json and is tied to no registry', () => {
  const { packages } = JSON.parse(readProjectFile('package-lock.json'));
  for (const key of ['dependencies', 'devDependencies', 'peerDependencies', 'engines']) {
    expect(packages[''][key]).toEqual(manifest[key]);
  }
  expect(Object.keys(packages).filter((name) => packages[name].resolved)).toEqual([]);
});
