// What bubblewrap lets a command see.
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { isWithin, type Root, realPathOf } from './root.ts';

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'].concat(
  ['alternatives', 'ld.so.cache', 'localtime', 'hosts', 'passwd', 'group'].map((name) => `/etc/${name}`),
);

const bind = (flag: string, path: string): string[] => [flag, path, path];

/** Node and npm, wherever they are installed, but not what lies beside them. */
function nodeMounts(): string[] {
  const bin = dirname(process.execPath);
  const prefix = dirname(bin);
  if (prefix === '/' || isWithin('/usr', prefix)) return [];
  const isShared = [homedir(), join(homedir(), '.local')].map(realPathOf).includes(prefix);
  return [
    ...bind('--ro-bind', process.execPath),
    ...bind('--ro-bind-try', join(prefix, isShared ? 'lib/node_modules' : 'lib')),
    ...['npm', 'npx'].flatMap((name) => ['--symlink', `../lib/node_modules/npm/bin/${name}-cli.js`, join(bin, name)]),
  ];
}

function guardMounts(root: Root): string[] {
  const guarded = [...root.readOnly, ...root.hidden].filter((path) => existsSync(path));
  // A mount point cannot be renamed, so nothing can be put in a guarded path's place.
  const above = new Set<string>();
  for (const path of guarded) {
    for (let up = dirname(path); up.length > root.path.length; up = dirname(up)) above.add(up);
  }
  const hide = (path: string): string[] =>
    lstatSync(path).isDirectory() ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
  return [
    ...[...above].sort().flatMap((path) => bind('--bind', path)),
    ...guarded.flatMap((path) => (root.hidden.includes(path) ? hide(path) : bind('--ro-bind', path))),
  ];
}

function isolation(root: Root): string[] {
  return [
    ...['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...SYSTEM.flatMap((path) => bind('--ro-bind-try', path)),
    // With a writable /proc, the root user could change the kernel's settings.
    ...['--proc', '/proc', '--remount-ro', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
    ...nodeMounts(),
    ...bind('--bind', root.path),
    ...['--remount-ro', '/', '--chdir', root.path],
  ];
}

export const sandboxArgs = (root: Root): string[] => [...isolation(root), ...guardMounts(root), '--'];

export const sandboxEnv = (): Record<string, string> => ({
  PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`,
  HOME: '/tmp',
  LANG: 'C.UTF-8',
});

/** A bubblewrap that works here. `npx` puts folders of the workspace on PATH, where a model could leave its own. */
export function findSandbox(root: Root): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !isWithin(root.path, folder))
    .map((folder) => realPathOf(join(folder, 'bwrap')))
    .filter((path) => existsSync(path) && !isWithin(root.path, path))
    .find((path) => spawnSync(path, [...isolation(root), 'true'], { env: sandboxEnv(), timeout: 5000 }).status === 0);
}

const placeholders = new Set<string>();
let commands = 0;

/** Only what exists can be mounted over, so a guarded path that is missing is an empty one while commands run. */
export function holdPlaces(root: Root): Disposable {
  commands++;
  for (const path of [...root.readOnly, ...root.hidden].filter((each) => !existsSync(each))) {
    try {
      if (root.folders.includes(path)) mkdirSync(path);
      else writeFileSync(path, '', { flag: 'wx' });
      placeholders.add(path);
    } catch {
      // The folder above is missing or cannot be written.
    }
  }
  return {
    [Symbol.dispose]() {
      if (--commands > 0) return;
      for (const path of placeholders) {
        placeholders.delete(path);
        try {
          if (lstatSync(path).isDirectory()) rmdirSync(path);
          else if (lstatSync(path).size === 0) rmSync(path);
        } catch {
          // The user has filled or removed it since.
        }
      }
    },
  };
}
