import { json } from 'node:stream/consumers';
import { ModelError } from '../model.ts';
import { OPENAI, resolveEndpoint } from './endpoint.ts';
import { requestFailure } from './failures.ts';
import { nodePost } from './node-post.ts';
import type { ModelOptions } from './options.ts';
import { listOf, type Wire } from './protocol.ts';
import { redacted } from './redact.ts';

export type EmbeddingsOptions = Pick<ModelOptions, 'baseURL' | 'apiKey' | 'headers' | 'env'>;

export type Embeddings = {
  id: string;
  embed(texts: string[], options?: { signal?: AbortSignal }): Promise<number[][]>;
};

const PATH = '/embeddings';

/** OpenAI's limits for one request. No token is shorter than a byte. */
const BATCH = { texts: 2048, bytes: 300_000 };

function batchesOf(texts: string[]): string[][] {
  const batches: string[][] = [];
  let bytes = 0;
  for (const text of texts) {
    const [last, size] = [batches.at(-1), Buffer.byteLength(text)];
    const fits = last && last.length < BATCH.texts && bytes + size <= BATCH.bytes;
    if (fits) last.push(text);
    else batches.push([text]);
    bytes = fits ? bytes + size : size;
  }
  return batches;
}

/** An embedding model of OpenAI, or of any server with its `/embeddings`. Keys follow the rules of `openai()`. */
export function embeddings(model: string, options: EmbeddingsOptions = {}): Embeddings {
  if (typeof model !== 'string' || !model.trim()) throw new Error("embeddings() needs a model's id.");
  const { url, secrets, route } = resolveEndpoint(OPENAI, options);
  const address = url.origin + url.pathname.replace(/\/?$/, PATH);

  async function request(input: string[], signal: AbortSignal): Promise<number[][]> {
    const body = Buffer.from(JSON.stringify({ model, input, encoding_format: 'float' }));
    const response = await nodePost(route(PATH))([body], signal);
    const reply: Wire = await json(response).catch(() => undefined);
    const byIndex = new Map(listOf(reply?.data).map((item, at) => [item?.index ?? at, item?.embedding]));
    const vectors = input.map((_, at) => byIndex.get(at));
    if (vectors.every(Array.isArray)) return vectors;
    throw new ModelError('badReply', `${address} did not send an embedding for each text.`);
  }

  async function embed(texts: string[], { signal = new AbortController().signal } = {}): Promise<number[][]> {
    try {
      const vectors: number[][] = [];
      for (const batch of batchesOf(texts)) vectors.push(...(await request(batch, signal)));
      return vectors;
    } catch (error) {
      signal.throwIfAborted();
      throw redacted(requestFailure(error, address), secrets);
    }
  }

  return { id: `${address} ${model}`, embed };
}
