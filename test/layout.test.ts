import { expect, test } from 'vitest';
import { allImports, importsOf, packageOf } from './support/imports.ts';

const CORE = /^src\/[^/]+$/;

function importsBy(files: RegExp) {
  const imports = allImports.filter(({ file }) => files.test(file));
  expect(imports).not.toEqual([]);
  return imports;
}

test('machines/ imports only itself and XState', () => {
  expect(importsBy(/^machines\//).filter(({ target }) => !/^(machines\/|xstate$)/.test(target))).toEqual([]);
});

test('the core imports no folder of src/, no Node module and no provider', () => {
  const forbidden = importsBy(CORE).filter(({ local, target }) =>
    local
      ? !CORE.test(target) && !target.startsWith('machines/')
      : target.startsWith('node:') || ['openai', '@anthropic-ai/sdk'].includes(packageOf(target)),
  );
  expect(forbidden).toEqual([]);
});

// The command is where an agent is put together from all the parts, so it alone may look both ways.
test('in src/, only the command imports tools/', () => {
  expect(importsBy(/^src\/(?!cli\/)/).filter(({ target }) => target.startsWith('tools/'))).toEqual([]);
});

test('nothing imports the command', () => {
  expect(importsBy(/^(?!src\/cli\/)/).filter(({ target }) => target.startsWith('src/cli/'))).toEqual([]);
});

test('the command loads no library but commander until a subcommand is chosen', () => {
  const loaded = new Set(['src/cli/program.ts']);
  const libraries = new Set();
  for (const file of loaded) {
    for (const { kind, local, target } of importsOf(file)) {
      if (kind === 'static' && !target.startsWith('node:')) (local ? loaded : libraries).add(target);
    }
  }
  expect([...libraries]).toEqual(['commander']);
});

test("nothing imports the inspector's page, which ships only as a built file", () => {
  const outside = importsBy(/^(?!src\/inspector\/page\/)/);
  expect(outside.filter(({ target }) => target.startsWith('src/inspector/page/'))).toEqual([]);
});
