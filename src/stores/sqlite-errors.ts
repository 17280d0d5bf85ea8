import { messageOf } from '../errors.ts';
import { Damage, Refusal } from './rows.ts';

/** How long a call waits for another process's lock. */
export const LOCK_WAIT_MS = 5000;

// https://sqlite.org/rescode.html
const SQLITE_CODES: Record<number, string> = {
  3: 'EACCES',
  5: 'locked',
  6: 'locked',
  8: 'EROFS',
  10: 'EIO',
  11: 'damaged',
  13: 'ENOSPC',
  14: 'unopened',
  15: 'locked',
  26: 'foreign',
};

const FULL = 'cannot grow: the disk is full. Free some space, then resume';
const READ_ONLY = 'is read-only. Let this user write to it, to its -wal and -shm files, and to its folder';
const UNOPENED = 'cannot be opened. Check that the path names a file, and that this user may read and write it';

const ADVICE: Record<string, string> = {
  locked: `stayed locked for ${LOCK_WAIT_MS / 1000} s. Close the program that holds a transaction on it, then try again`,
  damaged: 'is damaged. Restore it from a backup, or salvage a copy with the .recover command of sqlite3',
  foreign: 'is not a SQLite database. Choose another path, or restore the file from a backup',
  unopened: UNOPENED,
  ENOTDIR: UNOPENED,
  EEXIST: UNOPENED,
  EACCES: READ_ONLY,
  EPERM: READ_ONLY,
  EROFS: READ_ONLY,
  ENOSPC: FULL,
  EDQUOT: FULL,
  EIO: 'could not be read or written. Check the disk, its free space and any quota or limit on file size, then resume',
};

export const noDatabase = (): Refusal => new Refusal(ADVICE.foreign);

function causeOf(error: unknown): string | undefined {
  if (error instanceof Damage) return 'damaged';
  const { errcode, code } = Object(error) as { errcode?: number; code?: string };
  if (errcode === 1 && /^no such (table|column)/.test(messageOf(error))) return 'damaged';
  // The low byte of an extended code is its primary code.
  return errcode === undefined ? code : SQLITE_CODES[errcode & 0xff];
}

export const isLocked = (error: unknown): boolean => causeOf(error) === 'locked';

/** An error that names the file, the cause and the cure. */
export function explain(path: string, cause: unknown): Error {
  const advice = ADVICE[causeOf(cause) ?? ''] ?? 'failed';
  const words = cause instanceof Refusal ? cause.message : `${advice} (${messageOf(cause)})`;
  return new Error(`The store ${path} ${words}.`, { cause });
}
