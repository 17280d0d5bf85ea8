import { hash } from 'node:crypto';
import { openDatabase, transaction } from '../database.ts';
import type { Passage } from './passages.ts';

/** Turns texts into vectors, one each. Vectors are cached under `id`, so it must change when the model does. */
export type Embedder = { id: string; embed(texts: string[], options: { signal?: AbortSignal }): Promise<number[][]> };

/** "AgCe" */
const APPLICATION_ID = 0x41674365;
const SCHEMA = 'CREATE TABLE vectors (key TEXT PRIMARY KEY, vector BLOB NOT NULL) STRICT';
const BATCH = 64;

const textOf = ({ heading, text }: Passage): string => `${heading}\n${text}`.trim();

function dot(one: ArrayLike<number>, other: ArrayLike<number>): number {
  let sum = 0;
  for (let at = 0; at < one.length; at++) sum += (one[at] as number) * (other[at] as number);
  return sum;
}

function unit(vector: number[]): Float32Array {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return new Float32Array(vector.map((value) => value / length));
}

/** Finds passages by their embeddings, each of which is paid for once and kept in a file. */
export class MeaningIndex {
  #vectors = new WeakMap<Passage, Float32Array>();
  #filling: Promise<unknown> = Promise.resolve();
  #embedder: Embedder;
  #cache: string;

  constructor(embedder: Embedder, cache: string) {
    this.#embedder = embedder;
    this.#cache = cache;
  }

  /** The passages whose cosine with the question is at least `floor`, nearest first. */
  async find(question: string, passages: Passage[], floor: number, signal?: AbortSignal): Promise<Passage[]> {
    const [asked = new Float32Array()] = await this.#embed([question], signal);
    // Searches take turns here, so that two of them do not pay for the same passage.
    const filled = this.#filling.then(() => this.#fill(passages, signal));
    this.#filling = filled.catch(() => {});
    await filled;
    const scored = passages.map((passage) => {
      const vector = this.#vectors.get(passage);
      if (vector?.length === asked.length) return { passage, cosine: dot(asked, vector) };
      throw new Error("The model's vectors have changed in length. Delete the cache of embeddings, and restart.");
    });
    const near = scored.filter(({ cosine }) => cosine >= floor);
    return near.sort((one, other) => other.cosine - one.cosine).map(({ passage }) => passage);
  }

  async #fill(passages: Passage[], signal?: AbortSignal): Promise<void> {
    const lacking = passages.filter((passage) => !this.#vectors.has(passage));
    if (lacking.length === 0) return;
    using db = openDatabase(this.#cache, APPLICATION_ID, SCHEMA);
    const select = db.prepare('SELECT vector FROM vectors WHERE key = ?');
    const insert = db.prepare('INSERT OR REPLACE INTO vectors VALUES (?, ?)');
    const keyOf = (passage: Passage): string => hash('sha256', `${this.#embedder.id}\0${textOf(passage)}`, 'base64');
    const unpaid = lacking.filter((passage) => {
      const bytes = select.get(keyOf(passage))?.vector as Uint8Array | undefined;
      if (bytes) this.#vectors.set(passage, new Float32Array(bytes.slice().buffer));
      return !bytes;
    });
    for (let start = 0; start < unpaid.length; start += BATCH) {
      const batch = unpaid.slice(start, start + BATCH);
      const vectors = await this.#embed(batch.map(textOf), signal);
      transaction(db, () => {
        for (const [at, vector] of vectors.entries()) {
          insert.run(keyOf(batch[at] as Passage), new Uint8Array(vector.buffer));
          this.#vectors.set(batch[at] as Passage, vector);
        }
      });
    }
  }

  async #embed(texts: string[], signal?: AbortSignal): Promise<Float32Array[]> {
    signal?.throwIfAborted();
    const vectors = await this.#embedder.embed(texts, { signal });
    const isSound = (vector: number[]): boolean =>
      vector?.length > 0 && vector.length === vectors[0]?.length && vector.every(Number.isFinite);
    if (vectors?.length === texts.length && vectors.every(isSound)) return vectors.map(unit);
    throw new Error('The embedder did not give one vector of numbers for each text.');
  }
}
