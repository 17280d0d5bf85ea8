import { statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setImmediate } from 'node:timers/promises';
import { transaction } from '../database.ts';
import { filesIn, readTextFile } from '../text-files.ts';
import { type Passage, passagesOf } from './passages.ts';
import { indexable, matchOf } from './terms.ts';

const DOCUMENT = /\.(md|mdx|markdown|txt|text)$/i;
const FILES_PER_TURN = 200;

type Indexed = { stamp: string; ids: number[]; fault?: string };

/** A full-text index of a folder, held in memory. */
export class WordIndex {
  passages: Map<number, Passage> = new Map();
  #files = new Map<string, Indexed>();
  // After a delete, `run` reports one of FTS5's own row ids, which is too large for a number.
  #db = new DatabaseSync(':memory:', { readBigInts: true });
  #root: string;

  constructor(root: string) {
    this.#root = root;
    this.#db.exec(`CREATE VIRTUAL TABLE words USING fts5(
      title, text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2')`);
  }

  /** Reads the files that changed, and says which could not be read. Searches may do this at the same time. */
  async refresh(): Promise<string[]> {
    const present = new Set(filesIn(this.#root).filter((file) => DOCUMENT.test(file)));
    for (const file of this.#files.keys()) if (!present.has(file)) this.#remove(file);
    const files = [...present];
    for (let start = 0; start < files.length; start += FILES_PER_TURN) {
      if (start > 0) await setImmediate();
      transaction(this.#db, () => {
        for (const file of files.slice(start, start + FILES_PER_TURN)) this.#update(file);
      });
    }
    if (present.size === 0) return ['The folder holds no .md or .txt file.'];
    return [...this.#files.values()].flatMap(({ fault }) => fault ?? []);
  }

  /** The passages that share a word with the question, best first. */
  find(question: string, limit: number): Passage[] {
    const match = matchOf(question);
    if (!match) return [];
    const best = this.#db.prepare('SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words, 2, 1) LIMIT ?');
    return best.all(match, limit).flatMap(({ rowid }) => this.passages.get(Number(rowid)) ?? []);
  }

  #update(file: string): void {
    const stats = statSync(join(this.#root, file), { throwIfNoEntry: false });
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
    if (stamp === this.#files.get(file)?.stamp) return;
    this.#remove(file);
    const indexed: Indexed = { stamp, ids: [] };
    this.#files.set(file, indexed);
    const insert = this.#db.prepare('INSERT INTO words (title, text) VALUES (?, ?)');
    try {
      for (const passage of passagesOf(file, readTextFile(join(this.#root, file)))) {
        const title = `${file.replace(DOCUMENT, '')} ${passage.heading}`;
        const id = Number(insert.run(indexable(title), indexable(passage.text)).lastInsertRowid);
        this.passages.set(id, passage);
        indexed.ids.push(id);
      }
    } catch (error) {
      indexed.fault = `${file} was not searched: ${(error as Error).message}`;
    }
  }

  #remove(file: string): void {
    for (const id of this.#files.get(file)?.ids ?? []) {
      this.#db.prepare('DELETE FROM words WHERE rowid = ?').run(id);
      this.passages.delete(id);
    }
    this.#files.delete(file);
  }
}
