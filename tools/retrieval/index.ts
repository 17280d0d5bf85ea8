import { resolve } from 'node:path';
import { z } from 'zod';
import { checkOptions, type Kinds } from '../../src/check-options.ts';
import { type Tool, tool } from '../../src/index.ts';
import { realFolder } from '../text-files.ts';
import { type Embedder, MeaningIndex } from './meaning-index.ts';
import type { Passage } from './passages.ts';
import { WordIndex } from './word-index.ts';

export type { Embedder, Passage };

export type RetrievalOptions = {
  /** What the documents are about, so that the model knows when to search. */
  description?: string;
  /** Adds search by meaning. */
  embedder?: Embedder;
  /** The file that keeps the embeddings. */
  cache?: string;
  /** The cosine below which a passage is unrelated. It depends on the embedder's model. */
  minSimilarity?: number;
};

/** The best passages first. `notes` says when nothing was found, and what could not be searched. */
export type Found = { passages: Passage[]; notes?: string[] };

export type Retrieval = {
  tools: { search_documents: Tool<{ query: string }> };
  search(query: string, options?: { signal?: AbortSignal }): Promise<Found>;
};

const OPTIONS: Kinds<RetrievalOptions> = {
  description: ['text'],
  embedder: ['an object'],
  cache: ['text'],
  minSimilarity: ['a number'],
};

const PASSAGES = 5;
const CANDIDATES = 30;
const FAULTS_SHOWN = 5;
const QUERY_CHARS = 1000;
/** Half of a tool's default time, so that a slow embedder still leaves the model an answer. */
const EMBEDDING_MS = 60_000;

/** Reciprocal rank fusion, which needs no common scale for the two kinds of score. */
function fuse(...rankings: Passage[][]): Passage[] {
  const scores = new Map<Passage, number>();
  for (const [rank, passage] of rankings.flatMap((ranking) => [...ranking.slice(0, CANDIDATES).entries()])) {
    scores.set(passage, (scores.get(passage) ?? 0) + 1 / (60 + rank));
  }
  return [...scores].sort((one, other) => other[1] - one[1]).map(([passage]) => passage);
}

/** Searches a folder of text and Markdown, in English or Chinese, as it is at the time of each search. */
export function retrieval(folder: string, options: RetrievalOptions = {}): Retrieval {
  checkOptions('retrieval()', options, OPTIONS);
  const { description, embedder, cache = 'embeddings.db', minSimilarity = 0.4 } = options;
  if (!(minSimilarity >= 0 && minSimilarity <= 1)) throw new RangeError('minSimilarity must be from 0 to 1.');
  const words = new WordIndex(realFolder(folder));
  const meanings = embedder && new MeaningIndex(embedder, resolve(cache));

  const search: Retrieval['search'] = async (query, { signal } = {}) => {
    if (query.length > QUERY_CHARS) throw new RangeError(`A query has at most ${QUERY_CHARS} characters. Shorten it.`);
    const faults = await words.refresh();
    const notes = faults.slice(0, FAULTS_SHOWN);
    if (faults.length > FAULTS_SHOWN) notes.push(`${faults.length - FAULTS_SHOWN} more files were not searched.`);
    const byWords = words.find(query, CANDIDATES);
    let byMeaning: Passage[] = [];
    try {
      if (meanings && query.trim())
        byMeaning = await meanings.find(query, [...words.passages.values()], minSimilarity, signal);
    } catch (error) {
      notes.push(`Search by meaning failed, so only words were matched: ${(error as Error)?.message ?? error}`);
    }
    const passages = structuredClone(fuse(byWords, byMeaning).slice(0, PASSAGES));
    if (passages.length === 0) notes.push('Nothing was found. Try other words, or say that the documents do not say.');
    else if (byWords.length === 0)
      notes.push('No passage has these words. These are near in meaning, and may not answer.');
    return notes.length > 0 ? { passages, notes } : { passages };
  };

  const search_documents = tool({
    description: [
      'Searches the documents, and gives the best passages. Cite the file and lines of each one that you use.',
      description,
    ]
      .join(' ')
      .trim(),
    input: z.object({
      query: z.string().min(1).max(QUERY_CHARS).describe("Keywords or a question, in the documents' language"),
    }),
    effect: 'read',
    run: ({ query }, { signal }) =>
      search(query, { signal: AbortSignal.any([signal, AbortSignal.timeout(EMBEDDING_MS)]) }),
  });
  return { tools: { search_documents }, search };
}
