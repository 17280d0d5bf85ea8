// Reads and writes at real paths. A command may swap a folder for a link meanwhile, so no link is followed here.
import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { constants, type Dirent, existsSync } from 'node:fs';
import { lstat, mkdir, open, readdir, readlink, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ToolError } from '../../src/index.ts';

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;
const MAX_FILE_MIB = 16;
const OPEN_FILES = '/proc/self/fd';
const canPin = existsSync(OPEN_FILES);

/** Gives `use` a path that stays this very folder, whatever is renamed. It stands in for `openat`, which Node lacks. */
async function inFolder<T>(folder: string, use: (pinned: string) => Promise<T>): Promise<T> {
  if (!canPin) return use(folder);
  await using handle = await open(folder, O_RDONLY | O_DIRECTORY);
  const pinned = `${OPEN_FILES}/${handle.fd}`;
  if ((await readlink(pinned)) !== folder) throw new ToolError('the folder was moved during the call');
  return await use(pinned);
}

export const entriesOf = (folder: string): Promise<Dirent[]> =>
  inFolder(folder, (pinned) => readdir(pinned, { withFileTypes: true }));

function checkKind(stats: Pick<Dirent, 'isFile' | 'isDirectory'>): void {
  if (stats.isDirectory()) throw new ToolError('it is a folder');
  if (!stats.isFile()) throw new ToolError('it is not a regular file');
}

/** A file's text, with its BOM if it has one. */
export function readText(path: string): Promise<string> {
  return inFolder(dirname(path), async (folder) => {
    const pinned = join(folder, basename(path));
    // Opening a device can itself have an effect.
    const stats = await lstat(pinned);
    checkKind(stats);
    if (stats.size > MAX_FILE_MIB * 2 ** 20) throw new ToolError(`it is larger than ${MAX_FILE_MIB} MiB`);
    await using file = await open(pinned, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(stats.size), { position: 0 });
    const bytes = buffer.subarray(0, bytesRead);
    if (bytes.includes(0) || !isUtf8(bytes)) throw new ToolError('it is binary, or its encoding is not UTF-8');
    return bytes.toString();
  });
}

async function makeFolder(path: string): Promise<void> {
  if (existsSync(path)) return;
  await makeFolder(dirname(path));
  await inFolder(dirname(path), (parent) => mkdir(join(parent, basename(path)), { recursive: true }));
}

/** Replaces a file all at once, and keeps its mode and, where that is allowed, its owner. */
export async function writeText(path: string, text: string): Promise<void> {
  await makeFolder(dirname(path));
  await inFolder(dirname(path), async (folder) => {
    const [target, draft] = [join(folder, basename(path)), join(folder, `.${randomUUID()}.tmp`)];
    const old = await lstat(target).catch(() => undefined);
    if (old) checkKind(old);
    if (old && !(old.mode & 0o200)) throw new ToolError('its mode is read-only');
    try {
      await using file = await open(draft, 'wx');
      if (old) await file.chown(old.uid, old.gid).catch(() => {});
      if (old) await file.chmod(old.mode & 0o777);
      await file.writeFile(text);
      await file.sync();
      await rename(draft, target);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
  });
}
