import { hash, randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const OURS = /^[0-9a-f]{64}\.txt/;

/** Texts in a folder, each under its thread. When the folder is full, the oldest go. */
export class ResultFiles {
  #folder: string;
  #maxBytes: number;
  /** What can be written before the folder must be measured again. */
  #room = 0;

  constructor(folder: string, maxBytes: number) {
    this.#folder = folder;
    this.#maxBytes = maxBytes;
  }

  #pathOf(threadId: string, ref: string): string {
    return join(this.#folder, `${hash('sha256', JSON.stringify([threadId, ref]))}.txt`);
  }

  /** Gives the text's ref. That depends on the text alone, so a repeated result still counts as no progress. */
  async keep(threadId: string, text: string): Promise<string> {
    const bytes = Buffer.from(text);
    if (bytes.length > this.#maxBytes / 4) throw new RangeError('The result is too large to keep.');
    const ref = hash('sha256', bytes).slice(0, 16);
    const path = this.#pathOf(threadId, ref);
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    this.#room -= bytes.length;
    if (this.#room < 0) await this.#makeRoom(bytes.length);
    const draft = `${path}.${randomUUID()}`;
    await writeFile(draft, bytes, { mode: 0o600, flush: true });
    await rename(draft, path);
    return ref;
  }

  find(threadId: string, ref: string): Promise<string | undefined> {
    return readFile(this.#pathOf(threadId, ref), 'utf8').catch(() => undefined);
  }

  /** Frees a tenth more than is needed, so that the folder is seldom measured. */
  async #makeRoom(needed: number): Promise<void> {
    this.#room = this.#maxBytes / 10;
    const paths = (await readdir(this.#folder))
      .filter((name) => OURS.test(name))
      .map((name) => join(this.#folder, name));
    const found = await Promise.allSettled(paths.map(async (path) => ({ path, stats: await stat(path) })));
    const files = found.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
    let total = needed + this.#maxBytes / 10;
    for (const { path, stats } of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
      total += stats.size;
      if (total > this.#maxBytes) await rm(path, { force: true });
    }
  }
}
