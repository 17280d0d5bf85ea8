import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { workspace } from 'agentchart/workspace';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readText, writeText } from '../../tools/workspace/disk.ts';
import { folders, use } from './workspace-support.ts';

function open(files?, options?) {
  const place = folders(files);
  const tools = workspace(place.root, { shell: false, ...options });
  const onDisk = (name) => readFileSync(join(place.root, name), 'utf8');
  return { ...place, onDisk, run: (name, args = {}) => use(tools, name, args) };
}
const refused = (words) => ({ status: 'error', text: expect.stringContaining(words) });

test('files are written, listed, searched and read in pages', async () => {
  const { run } = open({ 'node_modules/x/index.js': 'two', 'notes.md': '\uFEFFTwo\r\n' });
  await run('write_file', { path: 'src/deep/a.ts', content: 'one\ntwo\nthree\n' });
  expect((await run('list_files')).text).toBe('node_modules/\nnotes.md\nsrc/\nsrc/deep/\nsrc/deep/a.ts');
  expect((await run('search_files', { pattern: '^two$', ignoreCase: true })).text).toBe(
    'notes.md:1: Two\nsrc/deep/a.ts:2: two',
  );
  expect((await run('search_files', { pattern: 'two', suffix: '.md' })).text).toBe('No matches.');
  expect((await run('read_file', { path: 'src/deep/a.ts', from: 2, lines: 1 })).text).toBe(
    'two\n[Lines 2-2 of 3. Go on with from: 3.]',
  );
});

test('an edit or a rewrite keeps the BOM, the line ends and the mode', async () => {
  const { run, root, onDisk } = open({ 'a.sh': '\uFEFFone\r\ntwo\r\n' });
  chmodSync(join(root, 'a.sh'), 0o750);
  await run('edit_file', { path: 'a.sh', old: 'one\ntwo', new: '$&\n2' });
  expect(onDisk('a.sh')).toBe('\uFEFF$&\r\n2\r\n');
  await run('write_file', { path: 'a.sh', content: 'new\n' });
  expect(onDisk('a.sh')).toBe('\uFEFFnew\r\n');
  expect(statSync(join(root, 'a.sh')).mode & 0o777).toBe(0o750);
  expect(readdirSync(root)).toEqual(['a.sh']);
});

test('an edit that fits no single place is an error, not an unknown outcome', async () => {
  const { run, onDisk } = open({ a: 'x x' });
  expect(await run('edit_file', { path: 'a', old: 'x', new: 'y' })).toEqual(refused('occurs 2 times'));
  expect(await run('edit_file', { path: 'a', old: 'z', new: 'y' })).toEqual(refused('is not in it'));
  expect(await run('edit_file', { path: 'b', old: 'z', new: 'y' })).toEqual(refused('no such file'));
  await run('edit_file', { path: 'a', old: 'x', new: 'y', all: true });
  expect(onDisk('a')).toBe('y y');
});

test('edits from two threads at once both land', async () => {
  const { run, onDisk } = open({ a: 'x y' });
  await Promise.all(['x', 'y'].map((old) => run('edit_file', { path: 'a', old, new: old.toUpperCase() })));
  expect(onDisk('a')).toBe('X Y');
});

test('no path or link leads out', async () => {
  const { run, root, outside, top } = open({ 'sub/a': 'inside' });
  const links = { out: outside, file: join(outside, 'secret.txt'), dangling: join(outside, 'new'), loop: 'loop' };
  for (const [name, target] of Object.entries({ ...links, near: 'sub' })) symlinkSync(target, join(root, name));
  async function attack(path) {
    const results = [
      await run('read_file', { path }),
      await run('search_files', { path, pattern: 'SEC' }),
      await run('edit_file', { path, old: 'SECRET', new: 'changed' }),
      await run('write_file', { path, content: 'changed' }),
    ];
    expect(JSON.stringify(results)).not.toContain('SECRET');
    expect([readdirSync(top), readdirSync(outside)]).toEqual([['root', 'root-outside'], ['secret.txt']]);
    expect(readFileSync(links.file, 'utf8')).toBe('SECRET');
    return results.map(({ status }) => status);
  }
  const paths = ['../root-outside/secret.txt', links.file, 'out/secret.txt', 'out/x/y', 'dangling/x', 'a\0'];
  for (const path of [...paths, ...Object.keys(links)]) expect(await attack(path)).not.toContain('ok');
  expect((await run('read_file', { path: 'near/a' })).text).toBe('inside');

  const part = fc.constantFrom('.', 'sub', 'near', 'secret.txt', 'root-outside', 'root', ...Object.keys(links));
  const path = fc.tuple(fc.constantFrom('', '../', 'sub/../../'), fc.array(part, { minLength: 1, maxLength: 3 }));
  const property = fc.asyncProperty(path, async ([up, parts]) => void (await attack(up + parts.join('/'))));
  await fc.assert(property, { seed: 7, numRuns: 30 });
});

test.runIf(process.platform === 'linux')('a folder that became a link after the check is not followed', async () => {
  const { root, outside } = folders();
  symlinkSync(outside, join(root, 'sub'));
  await expect(readText(join(root, 'sub/secret.txt'))).rejects.toThrow('moved');
  await expect(writeText(join(root, 'sub/new/a'), '')).rejects.toThrow('moved');
  expect(readdirSync(outside)).toEqual(['secret.txt']);
});

test('secrets are hidden, and what git runs is read-only, also through a link', async () => {
  const { run, root } = open({ '.env': 'KEY', '.env.local': 'KEY', '.env.example': 'KEY', '.git/config': 'ours' });
  symlinkSync('.env', join(root, 'alias'));
  for (const path of ['.env', '.ENV', 'alias']) expect(await run('read_file', { path })).toEqual(refused('private'));
  expect((await run('search_files', { pattern: 'KEY' })).text).toBe('.env.example:1: KEY');
  for (const path of ['.git/config', '.git/hooks/pre-commit', 'sub/.git/config']) {
    expect(await run('write_file', { path, content: '' })).toEqual(refused('read-only'));
  }
});

test('binary, huge and special files, and bad patterns, get a clear answer', async () => {
  const { run, root } = open({ binary: Buffer.of(1, 0), latin: Buffer.of(0xe9), huge: '', a: `${'a'.repeat(60)}!` });
  truncateSync(join(root, 'huge'), 2 ** 30);
  execFileSync('mkfifo', [join(root, 'pipe')]);
  const reasons = { binary: 'binary', latin: 'UTF-8', huge: '16 MiB', pipe: 'not a regular file', '.': 'a folder' };
  for (const [path, words] of Object.entries(reasons)) expect(await run('read_file', { path })).toEqual(refused(words));
  expect(await run('write_file', { path: 'pipe', content: '' })).toEqual(refused('not a regular file'));
  expect((await run('search_files', { pattern: 'z' })).text).toContain('not searched: 3');
  expect(await run('search_files', { pattern: '(' })).toEqual(refused('Invalid regular expression'));
  expect(await run('search_files', { pattern: '(a+)+$' })).toEqual(refused('takes too long'));
});

test('a root that is missing or holds the home folder is refused', () => {
  const { root, top } = folders();
  vi.stubEnv('HOME', root);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(() => workspace(join(root, 'no'))).toThrow('is not a folder');
  expect(() => workspace(top)).toThrow('holds your home folder');
});
