import { ModelError } from '../model.ts';
import { missingKey, resolveEndpoint } from './endpoint.ts';
import { failure, requestFailure } from './failures.ts';
import type { ModelOptions } from './options.ts';
import { presets } from './presets.ts';
import type { Wire } from './protocol.ts';
import { redacted, secretsAmong } from './redact.ts';

export type EmbeddingsOptions = Pick<ModelOptions, 'baseURL' | 'apiKey' | 'headers' | 'env'>;

export type Embeddings = {
  id: string;
  embed(texts: string[], options?: { signal?: AbortSignal }): Promise<number[][]>;
};

/** An embedding model of OpenAI, or of any server with its `/embeddings`. Keys follow the rules of `openai()`. */
export function embeddings(model: string, options: EmbeddingsOptions = {}): Embeddings {
  if (typeof model !== 'string' || !model.trim()) throw new Error("embeddings() needs a model's id.");
  const endpoint = resolveEndpoint({ baseURL: presets.openai.baseURL, prefix: 'OPENAI' }, options);
  const url = new URL(endpoint.baseURL);
  url.pathname = url.pathname.replace(/\/?$/, '/embeddings');
  const address = url.origin + url.pathname;
  const headers = Object.entries({
    'content-type': 'application/json',
    'openai-organization': endpoint.variable('ORG_ID'),
    'openai-project': endpoint.variable('PROJECT_ID'),
    ...endpoint.headers,
    ...(endpoint.apiKey && { authorization: `Bearer ${endpoint.apiKey}` }),
    ...options.headers,
  }).filter((header): header is [string, string] => Boolean(header[1]));

  async function request(input: string[], signal?: AbortSignal): Promise<number[][]> {
    if (endpoint.isHome && !endpoint.apiKey) throw missingKey('OPENAI_API_KEY');
    const body = JSON.stringify({ model, input, encoding_format: 'float' });
    const response = await fetch(url, { method: 'POST', headers, body, signal, redirect: 'error' });
    const reply: Wire = await response.json().catch(() => undefined);
    if (!response.ok) throw failure(reply, response.status, response.headers);
    if (!Array.isArray(reply?.data)) throw new ModelError('badReply', `${address} sent no embeddings.`);
    return reply.data.toSorted((one: Wire, other: Wire) => one.index - other.index).map((item: Wire) => item.embedding);
  }

  return {
    id: `${address} ${model}`,
    embed: (texts, { signal } = {}) =>
      request(texts, signal).catch((error) => {
        signal?.throwIfAborted();
        const secrets = [url.password, ...secretsAmong([...headers, ...url.searchParams])];
        throw redacted(error instanceof ModelError ? error : requestFailure(error, address), secrets);
      }),
  };
}
