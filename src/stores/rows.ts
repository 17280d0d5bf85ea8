// How the SQL stores keep entries, and tell that what they read is what they wrote.
import { crc32 } from 'node:zlib';
import { FORMAT } from '../replay.ts';
import type { Entry } from '../store.ts';

/** A fault that we found ourselves. Its message goes on from the name of the store. */
export class Refusal extends Error {}

/** Its message says what is wrong with the rows. Each store adds its own cure. */
export class Damage extends Error {}

export const newerSchema = (found: unknown, known: number): Refusal =>
  new Refusal(`has schema version ${found}, and this release reads version ${known}. Upgrade agentchart to open it`);

/** It covers the thread and the position too, so that a row which has moved is found out. */
export const checksumOf = (id: string, position: number, json: string): number =>
  crc32(json, crc32(`${position} ${id}`)) | 0;

export function parse<T>(json: string, what = 'a row'): T {
  try {
    return JSON.parse(json);
  } catch {
    // The parser's own message would quote the conversation.
    throw new Damage(`${what} is not JSON`);
  }
}

export type EntryRow = { entry: string; checksum: number };

/** The entries of a thread of this `length`, given its rows from a position on. */
export function entriesIn(rows: EntryRow[], id: string, from: number, length: number): Entry[] {
  // The entry that is missing could be a write's intent.
  if (rows.length !== Math.max(0, length - from)) throw new Damage(`thread "${id}" lacks entries`);
  return rows.map(({ entry: json, checksum }, at) => {
    if (checksum === checksumOf(id, from + at, json)) return JSON.parse(json);
    const what = `entry ${from + at} of thread "${id}"`;
    const entry = parse<Entry | null>(json, what);
    // A newer format may be summed in another way. Replay refuses it, with advice to upgrade.
    if (Number(entry?.format) > FORMAT) return entry;
    throw new Damage(`${what} has changed since it was stored`);
  });
}
