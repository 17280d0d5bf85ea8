import { type Home, headerLines, type Route } from './endpoint.ts';
import { readEnv } from './options.ts';
import type { Wire } from './protocol.ts';
import type { Send } from './read-reply.ts';

/** What is used of an SDK's client, so that any version or subclass of it fits. */
export type SdkClient = {
  baseURL: string;
  apiKey?: unknown;
  authToken?: unknown;
  post(path: string, options: Wire): { asResponse(): Promise<Response> };
};

/** The longest that a timer can wait. Timeouts and retries belong to the chart. */
const NEVER_MS = 2 ** 31 - 1;

/** The options for a client of either SDK that adds no key or header of its own finding to a route's. */
export function clientOptions(home: Home, isHome: boolean, fetch?: typeof globalThis.fetch) {
  // The SDKs add this variable's headers whatever the address, and `null` takes one out again.
  const unasked = [...Object.keys(headerLines(readEnv(`${home.prefix}_CUSTOM_HEADERS`))), 'authorization'];
  return {
    // Given no key, they would look for one.
    apiKey: 'unused',
    defaultHeaders: Object.fromEntries(unasked.map((name) => [name, null])),
    fetch,
    // `fetch` would take a key in any header but `authorization` along to another server.
    fetchOptions: { redirect: 'manual' },
    dangerouslyAllowBrowser: !isHome,
    logLevel: 'off',
  } as const;
}

/** Posts with an SDK's client. The route's `url` may be a path from the client's own address. */
export function sdkPost(client: SdkClient, { url, headers }: Route): Send {
  const decoder = new TextDecoder();
  return async (chunks, signal) => {
    // Some clients, such as Azure's and Bedrock's, look inside the body.
    const body = JSON.parse(chunks.map((chunk) => decoder.decode(chunk)).join(''));
    const response = await client.post(url, { body, signal, headers, maxRetries: 0, timeout: NEVER_MS }).asResponse();
    return response.body ?? new Blob().stream();
  };
}
