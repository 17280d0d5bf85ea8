import type { Agent, IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { ModelError } from '../model.ts';
import type { Route } from './endpoint.ts';

type Post = (chunks: Uint8Array[], signal: AbortSignal) => Promise<Readable>;

const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'no_proxy'].flatMap((name) => [name, name.toUpperCase()]);
const INFLATERS = new Map<unknown, 'createUnzip' | 'createBrotliDecompress'>([
  ['gzip', 'createUnzip'],
  ['deflate', 'createUnzip'],
  ['br', 'createBrotliDecompress'],
]);
const ERROR_BYTES = 2 ** 20;
const MAX_REDIRECTS = 3;

/** Connections are shared by all models with the same proxy settings. */
const agents = new Map<string, Agent>();

/** Node's modules are looked up when they are used, so that a bundler sees no import of them. */
export const isNode = (): boolean => Boolean(globalThis.process?.getBuiltinModule);

/** Posts with `node:http`, because `fetch` and its web streams cost more than all the rest of a step. */
export function nodePost(route: Route, redirects = 0): Post {
  const url = new URL(route.url);
  const http = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
  const agent = agentFor(url.protocol, http.Agent);
  const { protocol, hostname, port, path, auth } = process.getBuiltinModule('node:url').urlToHttpOptions(url);
  const headers = { 'accept-encoding': 'gzip, deflate, br', 'user-agent': 'agentchart', ...route.headers };
  const options = { protocol, hostname, port, path, auth, method: 'POST', headers, agent };

  async function followOrFail(message: IncomingMessage, chunks: Uint8Array[], signal: AbortSignal): Promise<Readable> {
    const keepsBody = message.statusCode === 307 || message.statusCode === 308;
    const next = keepsBody ? URL.parse(message.headers.location ?? '', url) : null;
    // The key must not follow a redirect to another server.
    if (next?.origin !== url.origin || redirects === MAX_REDIRECTS) throw await statusError(message);
    message.resume();
    return nodePost({ ...route, url: next.href }, redirects + 1)(chunks, signal);
  }

  return (chunks, signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const request = http.request(options, (message) =>
        resolve((message.statusCode ?? 0) < 300 ? inflated(message) : followOrFail(message, chunks, signal)),
      );
      const abort = () => {
        // A request that still waits for a proxy's tunnel does not report that it was destroyed.
        reject(signal.reason);
        request.destroy();
      };
      signal.addEventListener('abort', abort);
      request.on('error', reject).on('close', () => signal.removeEventListener('abort', abort));
      const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
      request.setHeader('content-length', length);
      for (const chunk of chunks) request.write(chunk);
      request.end();
    });
}

function agentFor(protocol: string, AgentType: typeof Agent): Agent {
  const proxyEnv = Object.fromEntries(PROXY_VARIABLES.map((name) => [name, process.env[name]?.trim()]));
  const variable = PROXY_VARIABLES.find(
    (name) => proxyEnv[name] && name.toLowerCase() === protocol.replace(':', '_proxy'),
  );
  // Node would go around such a proxy without a word.
  if (variable && !/^https?:\/\//.test(proxyEnv[variable] ?? '')) {
    throw new ModelError('network', `Write ${variable} as http://host:port, or unset it.`, { retryable: false });
  }
  // The timeout closes idle connections only.
  const create = () => new AgentType({ keepAlive: true, timeout: 60_000, proxyEnv });
  return agents.getOrInsertComputed(protocol + JSON.stringify(proxyEnv), create);
}

function inflated(message: IncomingMessage): Readable {
  const inflater = INFLATERS.get(message.headers['content-encoding']?.toLowerCase());
  if (!inflater) return message;
  const output = process.getBuiltinModule('node:zlib')[inflater]();
  // Whoever reads the output hears of a failure on either side.
  return process.getBuiltinModule('node:stream').pipeline(message, output, () => {});
}

/** An error in the shape of the SDKs' own, with as much of the body as is worth reading. */
async function statusError(message: IncomingMessage): Promise<Error> {
  const chunks: Buffer[] = [];
  let size = 0;
  let error: unknown;
  try {
    for await (const chunk of inflated(message)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > ERROR_BYTES) break;
    }
    error = JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    // The body broke off or is not JSON, so its text is the message.
  }
  const headers = new Headers(Object.entries(message.headers).map(([name, value]) => [name, String(value)]));
  return Object.assign(new Error(Buffer.concat(chunks).toString()), { status: message.statusCode, headers, error });
}
