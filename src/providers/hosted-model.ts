import type { Model, ModelError, ModelRequest, Reply, ReplyHooks } from '../model.ts';
import { Draft } from './draft.ts';
import { type Home, merged, resolveEndpoint } from './endpoint.ts';
import { requestFailure, unreadable } from './failures.ts';
import { isNode, nodePost } from './node-post.ts';
import type { ModelOptions } from './options.ts';
import type { Protocol, Target } from './protocol.ts';
import { type Body, readReply, type Send } from './read-reply.ts';
import { redacted } from './redact.ts';
import { bodyEncoder } from './request-body.ts';
import { clientOptions, type SdkClient, sdkPost } from './sdk-post.ts';

type Parts = {
  provider: string;
  home: Home;
  protocol(target: Target): Protocol;
  /** Loads the provider's SDK, which takes longer than loading all the rest, so only where it sends the requests. */
  connect(options: ReturnType<typeof clientOptions>): Promise<SdkClient>;
};

/** Joins a protocol to a way of sending requests. Keys stay in this closure. */
export function hostedModel(id: string, options: ModelOptions & { client?: SdkClient }, parts: Parts): Model {
  const { provider, home } = parts;
  if (typeof id !== 'string' || !id.trim()) throw new Error(`${provider}() needs a model's id as its first argument.`);
  const { client, fetch, stream = true } = options;
  const { url, isHome, secrets, route } = resolveEndpoint(home, {
    ...options,
    baseURL: client?.baseURL ?? options.baseURL,
  });
  const target = { id, url, options, isHome, stream };
  const protocol = parts.protocol(target);
  // Signed reasoning is good only with the model that signed it.
  const origin = `${protocol.name} ${url.hostname} ${id}`;
  const encode = bodyEncoder(protocol, target, origin);
  const isDirect = !fetch && isNode();
  let send: Send | undefined;

  async function open(): Promise<Send> {
    if (client) return sdkPost(client, { url: protocol.path, headers: merged(protocol.headers, options.headers) });
    const own = route(protocol.path, protocol.headers);
    return isDirect ? nodePost(own) : sdkPost(await parts.connect(clientOptions(home, isHome, fetch)), own);
  }

  async function reply(request: ModelRequest, hooks: ReplyHooks): Promise<Reply> {
    const { chunks, names } = encode(request);
    let body: Body;
    try {
      send ??= await open();
      body = await send(chunks, hooks.signal);
    } catch (error) {
      fail(requestFailure(error, url.origin + url.pathname), hooks);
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
      fail(unreadable(error), hooks, draft.usage);
    }
  }

  function fail(error: ModelError, { signal }: ReplyHooks, usage?: Reply['usage']): never {
    signal.throwIfAborted();
    throw redacted(error, [...secrets, client?.apiKey, client?.authToken], usage);
  }

  const { prices, contextWindow, breaker, throttle } = options;
  return { provider, id, prices, contextWindow, breaker, throttle, reply };
}
