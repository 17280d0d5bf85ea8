import type { Agent, IncomingMessage, RequestOptions } from 'node:http';
import type { Readable } from 'node:stream';

/** What this fetch takes beyond the standard: the body in pieces, so that a long history is never copied. */
export type NodeInit = RequestInit & { chunks: Uint8Array[]; cancel: AbortSignal };

const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'no_proxy'].flatMap((name) => [name, name.toUpperCase()]);
const INFLATERS: Record<string, 'createUnzip' | 'createBrotliDecompress' | undefined> = {
  gzip: 'createUnzip',
  deflate: 'createUnzip',
  br: 'createBrotliDecompress',
};
const ERROR_BYTES = 2 ** 20;
const MAX_REDIRECTS = 3;

/** Connections are shared by all models with the same proxy settings. */
const agents = new Map<string, Agent>();

/** As much of a successful `Response` as the SDKs look at. Its body is a Node stream. */
export class NodeResponse {
  readonly ok = true;
  readonly status: number;
  readonly body: Readable;
  #message: IncomingMessage;

  constructor(message: IncomingMessage) {
    this.#message = message;
    this.status = message.statusCode ?? 200;
    this.body = inflated(message);
  }

  get headers(): Headers {
    return headersOf(this.#message);
  }
}

/**
 * A `fetch` for posting to one server, on `node:http`: web streams cost more than all the rest of a step.
 * Outside Node there is none. Modules are looked up when it runs, so that a bundler sees no import of Node's.
 */
export function nodeFetch({ protocol }: URL): typeof fetch | undefined {
  if (!globalThis.process?.getBuiltinModule) return undefined;
  const http = protocol === 'https:' ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http');
  const proxyEnv = Object.fromEntries(PROXY_VARIABLES.map((name) => [name, process.env[name]]));
  const agent = agents.getOrInsertComputed(
    protocol + JSON.stringify(proxyEnv),
    // The timeout closes idle connections only.
    () => new http.Agent({ keepAlive: true, timeout: 60_000, proxyEnv }),
  );

  function post(url: string, init: NodeInit, redirects = 0): Promise<NodeResponse | Response> {
    const { chunks, cancel } = init;
    const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    const headers: RequestOptions['headers'] = { 'accept-encoding': 'gzip, deflate, br', 'content-length': length };
    for (const [name, value] of init.headers as Headers) headers[name] = value;
    return new Promise((resolve, reject) => {
      cancel.throwIfAborted();
      const request = http.request(url, { method: 'POST', headers, agent }, (message) => {
        const status = message.statusCode ?? 0;
        if (status < 300) return resolve(new NodeResponse(message));
        // The key must not follow a redirect to another server.
        const next = (status === 307 || status === 308) && URL.parse(message.headers.location ?? '', url);
        if (!next || next.origin !== new URL(url).origin || redirects === MAX_REDIRECTS) {
          return resolve(errorResponse(message));
        }
        message.resume();
        resolve(post(next.href, init, redirects + 1));
      });
      const abort = () => request.destroy(new Error('The request was cancelled.'));
      cancel.addEventListener('abort', abort);
      request.on('error', reject).on('close', () => cancel.removeEventListener('abort', abort));
      for (const chunk of chunks) request.write(chunk);
      request.end();
    });
  }
  return post as unknown as typeof fetch;
}

function inflated(message: IncomingMessage): Readable {
  const inflater = INFLATERS[message.headers['content-encoding']?.toLowerCase() ?? ''];
  if (!inflater) return message;
  const output = process.getBuiltinModule('node:zlib')[inflater]();
  // Whoever reads the output hears of a failure on either side.
  return process.getBuiltinModule('node:stream').pipeline(message, output, () => {});
}

function headersOf({ headers }: IncomingMessage): Headers {
  return new Headers(Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]));
}

/** A failure is rare, so it gets a real `Response`, with as much of its body as is worth reading. */
async function errorResponse(message: IncomingMessage): Promise<Response> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of inflated(message)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > ERROR_BYTES) break;
    }
  } catch {
    // The status says enough, even if the body broke off.
  }
  const status = Math.min(message.statusCode ?? 500, 599);
  return new Response(size > 0 ? Buffer.concat(chunks) : null, { status, headers: headersOf(message) });
}
