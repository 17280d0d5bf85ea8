import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';

const MAX_MIB = 4;

/** The real path of a folder that the user named. */
export function realFolder(path: string): string {
  if (typeof path !== 'string' || !path.trim()) throw new TypeError('Name a folder.');
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isDirectory()) return realpathSync(path);
  throw new Error(`${path} ${found ? 'is not a folder' : 'does not exist'}. Name a folder.`);
}

/** Whether a path, with its links followed, leads to something under `root`, which is a real path. */
export function isInside(root: string, path: string): boolean {
  try {
    return realpathSync(path).startsWith(join(root, sep));
  } catch {
    return false;
  }
}

/** The files under a real folder, as relative paths. It leaves out hidden ones, and links but those to a file inside. */
export function* filesIn(root: string, under = ''): Generator<string> {
  for (const entry of readdirSync(join(root, under), { withFileTypes: true })) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    const file = under + entry.name;
    if (entry.isDirectory()) yield* filesIn(root, `${file}/`);
    else if (entry.isFile() || (isInside(root, join(root, file)) && statSync(join(root, file)).isFile())) yield file;
  }
}

/** Reads UTF-8 with any line endings and perhaps a BOM. Its errors give the cause, for the caller to name the file. */
export function readTextFile(path: string): string {
  try {
    if (statSync(path).size > MAX_MIB * 2 ** 20) throw new Error(`it is over the limit of ${MAX_MIB} MiB. Split it.`);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)).replace(/\r\n?/g, '\n');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') throw new Error('it is not UTF-8 text. Save it as UTF-8.');
    throw code ? new Error(`it cannot be read (${code}).`) : error;
  }
}
