import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { z } from 'zod';
import { type ToolCall, ToolError, type Tools, tool } from '../src/index.ts';
import { openDatabase, transaction } from './database.ts';

/** One thing that is known of a user. A later one on the same topic replaces it. */
export type Memory = { topic: string; text: string };

export type UserMemory = {
  tools: Tools;
  list(owner: string): Memory[];
  /** Deletes one of an owner's memories, and says whether it was there. */
  forget(owner: string, topic: string): boolean;
  /** Deletes all of an owner's memories, and says how many there were. */
  clear(owner: string): number;
};

/** "AgCm" */
const APPLICATION_ID = 0x4167436d;
const SCHEMA = `
  CREATE TABLE memories (owner TEXT, topic TEXT, text TEXT NOT NULL, PRIMARY KEY (owner, topic)) STRICT;
  CREATE TABLE calls (number INTEGER PRIMARY KEY, owner TEXT NOT NULL, key TEXT NOT NULL, UNIQUE (owner, key)) STRICT`;
const MAX_MEMORIES = 50;
const CALLS_KEPT = 200;

const topic = z.string().trim().min(1).max(40).describe('A short name, such as "language"');
const canonical = (name: string): string => name.trim().normalize('NFC').toLowerCase();

function ownerOf({ owner }: ToolCall): string {
  if (owner) return owner;
  throw new ToolError('There is no memory, because this thread has no owner. Start it with `owner`, or --owner.');
}

const listIn = (db: DatabaseSync, owner: string): Memory[] =>
  db
    .prepare('SELECT topic, text FROM memories WHERE owner = ? ORDER BY topic')
    .all(owner)
    .map((row) => ({ ...row }) as Memory);

const deleteIn = (db: DatabaseSync, owner: string, name: string): boolean =>
  db.prepare('DELETE FROM memories WHERE owner = ? AND topic = ?').run(owner, canonical(name)).changes > 0;

/** Remembers each user's preferences across threads, in a SQLite file of its own. The user is the thread's `owner`. */
export function userMemory(path: string): UserMemory {
  if (typeof path !== 'string' || !path.trim()) throw new TypeError('userMemory() needs the path of a file.');
  const file = resolve(path);

  function inFile<T>(work: (db: DatabaseSync) => T): T {
    using db = openDatabase(file, APPLICATION_ID, SCHEMA);
    return transaction(db, () => work(db));
  }

  /** A call that is repeated after a crash must not undo what the user has changed or deleted since. */
  function once(call: ToolCall, change: (db: DatabaseSync, owner: string) => string): string {
    const owner = ownerOf(call);
    return inFile((db) => {
      const claim = db.prepare('INSERT OR IGNORE INTO calls (owner, key) VALUES (?, ?)');
      if (claim.run(owner, `${call.threadId} ${call.key}`).changes === 0) return 'That was already done.';
      db.prepare(
        'DELETE FROM calls WHERE number IN (SELECT number FROM calls WHERE owner = ? ORDER BY number DESC LIMIT -1 OFFSET ?)',
      ).run(owner, CALLS_KEPT);
      return change(db, owner);
    });
  }

  // The wrong file is refused now, and not in the middle of a run.
  if (existsSync(file)) inFile(() => {});
  const list = (owner: string): Memory[] => (existsSync(file) ? inFile((db) => listIn(db, owner)) : []);

  // No tool takes a user's id from the model.
  const tools = {
    list_memories: tool({
      description: "The user's preferences, from earlier conversations. Look before you answer what they may affect.",
      input: z.object({}),
      effect: 'read',
      run: (_args, call) => ({ memories: list(ownerOf(call)) }),
    }),
    remember: tool({
      description: 'Saves a lasting preference that the user stated, in place of any on that topic. Save no secrets.',
      input: z.object({ topic, text: z.string().trim().min(1).max(300) }),
      effect: 'idempotent',
      run: ({ topic, text }, call) =>
        once(call, (db, owner) => {
          db.prepare('INSERT OR REPLACE INTO memories VALUES (?, ?, ?)').run(owner, canonical(topic), text);
          if (listIn(db, owner).length <= MAX_MEMORIES) return 'Saved.';
          throw new ToolError(`Not saved: a user has at most ${MAX_MEMORIES} memories. Forget or replace one.`);
        }),
    }),
    forget: tool({
      description: "Deletes one of the user's memories.",
      input: z.object({ topic }),
      effect: 'idempotent',
      run: ({ topic }, call) =>
        once(call, (db, owner) => {
          if (deleteIn(db, owner, topic)) return 'Forgotten.';
          throw new ToolError(`There is no memory on "${topic}". Call list_memories for the topics.`);
        }),
    }),
  };
  return {
    tools,
    list,
    forget: (owner, name) => inFile((db) => deleteIn(db, owner, name)),
    clear: (owner) => inFile((db) => Number(db.prepare('DELETE FROM memories WHERE owner = ?').run(owner).changes)),
  };
}
