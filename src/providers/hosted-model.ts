import { type Model, ModelError, type ModelRequest, type Reply, type ReplyHooks } from '../model.ts';
import { Draft } from './draft.ts';
import type { Endpoint } from './endpoint.ts';
import { causeOf, requestFailure, unreadable } from './failures.ts';
import { isNode, nodePost, type Route } from './node-post.ts';
import type { ModelOptions } from './options.ts';
import type { Protocol, Target, Wire } from './protocol.ts';
import { type Body, readReply } from './read-reply.ts';
import { redacted, secretsAmong } from './redact.ts';
import { bodyEncoder } from './request-body.ts';

/** What is used of an SDK's client, so that any version or subclass of it fits. */
export type SdkClient = {
  baseURL: string;
  apiKey?: unknown;
  authToken?: unknown;
  buildRequest(options: Wire): Promise<{ url: string; req: { headers: Headers } }>;
  post(path: string, options: Wire): { asResponse(): Promise<Response> };
};

type Parts = {
  provider: string;
  id: string;
  options: ModelOptions & { client?: SdkClient };
  endpoint: Endpoint;
  protocol(target: Target): Protocol;
  connect(endpoint: Endpoint, fetch: ModelOptions['fetch']): SdkClient;
};

type Send = (chunks: Uint8Array[], signal: AbortSignal) => Promise<Body>;

/** The longest that a timer can wait. Timeouts and retries belong to the chart. */
const NEVER_MS = 2 ** 31 - 1;

/** Joins a protocol to an SDK's client. Keys stay in this closure. */
export function hostedModel({ provider, id, options, endpoint, connect, ...parts }: Parts): Model {
  if (typeof id !== 'string' || !id.trim()) throw new Error(`${provider}() needs a model's id as its first argument.`);
  const url = new URL(endpoint.baseURL);
  const address = url.origin + url.pathname;
  const target = { id, url, options, isHome: endpoint.isHome, stream: options.stream ?? true };
  const protocol = parts.protocol(target);
  // Signed reasoning is good only with the model that signed it.
  const origin = `${protocol.name} ${url.hostname} ${id}`;
  const encode = bodyEncoder(protocol, target, origin);
  const headers = { 'content-type': 'application/json', ...protocol.headers, ...options.headers };
  const isDirect = !options.client && !options.fetch && isNode();
  let client = options.client;
  let send: Send | undefined;

  async function open(): Promise<Send> {
    client ??= connect(endpoint, options.fetch);
    // Our own client's address and headers never change, so the SDK works them out once.
    return isDirect ? nodePost(await routeOf(client, protocol.path, headers)) : sdkPost(client, protocol.path, headers);
  }

  async function reply(request: ModelRequest, hooks: ReplyHooks): Promise<Reply> {
    const { chunks, names } = encode(request);
    let body: Body;
    try {
      send ??= await open();
      body = await send(chunks, hooks.signal);
    } catch (error) {
      fail(requestFailure(error, address), hooks);
    }
    const draft = new Draft(hooks, names.fromWire);
    try {
      hooks.onActivity();
      const reader = protocol.reader(draft);
      await readReply(body, reader, draft, hooks);
      const { stop, state } = reader.finish();
      // Even empty state marks odd ids as the server's own, so that they go back unchanged.
      const hasOddIds = draft.calls.some((call) => call.id && !protocol.ids.pattern.test(call.id));
      return draft.toReply(stop, origin, state ?? (hasOddIds ? {} : undefined));
    } catch (error) {
      fail(error instanceof ModelError ? error : unreadable(`${causeOf(error)}.`), hooks, draft.usage);
    }
  }

  function fail(error: ModelError, { signal }: ReplyHooks, usage?: Reply['usage']): never {
    signal.throwIfAborted();
    throw redacted(error, secrets(), usage);
  }

  function secrets(): unknown[] {
    const named = [...Object.entries({ ...endpoint.headers, ...options.headers }), ...url.searchParams];
    const keys = [endpoint.apiKey, endpoint.variable('AUTH_TOKEN'), client?.apiKey, client?.authToken, url.password];
    return [...keys, ...secretsAmong(named)];
  }

  const { prices, contextWindow, breaker, throttle } = options;
  return { provider, id, prices, contextWindow, breaker, throttle, reply };
}

async function routeOf(client: SdkClient, path: string, headers: object): Promise<Route> {
  const { url, req } = await client.buildRequest({ method: 'post', path, headers });
  // These describe the SDK's own runtime, retries and timeout, none of which apply.
  return { url, headers: [...req.headers].filter(([name]) => !name.startsWith('x-stainless-')) };
}

function sdkPost(client: SdkClient, path: string, headers: object): Send {
  const decoder = new TextDecoder();
  return async (chunks, signal) => {
    // Some clients, such as Azure's and Bedrock's, look inside the body.
    const body = JSON.parse(chunks.map((chunk) => decoder.decode(chunk)).join(''));
    const response = await client.post(path, { body, signal, headers, maxRetries: 0, timeout: NEVER_MS }).asResponse();
    return response.body ?? new Blob().stream();
  };
}
