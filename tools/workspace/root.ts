// Which paths belong to a workspace.
import { lstatSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { ToolError } from '../../src/index.ts';

export const isWithin = (folder: string, path: string): boolean => join(path, sep).startsWith(join(folder, sep));

/** Follows every link in a path whose end may not exist yet. A dangling link stays as it is. */
export function realPathOf(path: string): string {
  const missing: string[] = [];
  for (let known = path; ; known = dirname(known)) {
    try {
      return join(realpathSync.native(known), ...missing);
    } catch (error) {
      if (known === dirname(known)) throw error;
      missing.unshift(basename(known));
    }
  }
}

/** Many file systems ignore case, so `.GIT` may be `.git`. */
const covers = (paths: string[], path: string): boolean =>
  paths.some((each) => isWithin(each.toLowerCase(), path.toLowerCase()));

export class Root {
  path: string;
  /** Real paths inside the root, like `readOnly`. */
  hidden: string[] = [];
  readOnly: string[] = [];
  /** Those of them that were named with a closing slash. */
  folders: string[] = [];

  constructor(folder: string) {
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
      throw new TypeError(`The workspace "${folder}" is not a folder. Create it first.`);
    }
    this.path = realpathSync.native(folder);
    if (isWithin(this.path, realPathOf(homedir()))) {
      throw new TypeError(`The workspace "${folder}" holds your home folder. Choose a project's folder.`);
    }
  }

  guard(hidden: string[], readOnly: string[]): void {
    const inside = (paths: string[]): string[] =>
      [...new Set(paths.map((path) => realPathOf(resolve(this.path, path))))].filter((path) =>
        isWithin(this.path, path),
      );
    this.hidden = inside(hidden);
    this.readOnly = inside(readOnly);
    this.folders = inside([...hidden, ...readOnly].filter((path) => path.endsWith('/')));
  }

  isHidden(real: string): boolean {
    return covers(this.hidden, real);
  }

  nameOf(real: string): string {
    return relative(this.path, real) || '.';
  }

  /** The real path of what a model named, if the model may use it so. */
  locate(path: string, use: 'read' | 'write'): string {
    const real = realPathOf(resolve(this.path, path));
    if (!isWithin(this.path, real)) throw new ToolError(`${path} is outside the workspace. Use a path inside it.`);
    if (this.isHidden(real)) throw new ToolError(`${path} is private to the user.`);
    // Git runs what the hooks and the config of any repository name, also a nested one.
    const isGit = /(^|[\\/])\.git([\\/]|$)/i.test(this.nameOf(real));
    if (use === 'write' && (isGit || covers(this.readOnly, real))) throw new ToolError(`${path} is read-only.`);
    if (lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink()) {
      throw new ToolError(`${path} is a link that leads nowhere.`);
    }
    return real;
  }
}
