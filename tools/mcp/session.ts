import { createRequire } from 'node:module';
import { isDeepStrictEqual } from 'node:util';
import { Client, type Tool as Definition, type Transport } from '@modelcontextprotocol/client';
import { HttpTransport } from './http-transport.ts';
import { processTransport } from './process-transport.ts';
import { isRemote, type McpServer } from './server.ts';

const START_TIMEOUT_MS = 30_000;
const MOST_PAGES = 10_000;
const LOG_CHARS = 10_000;
/** Many servers say that their list is stale at once, which would cost a request before every call. */
const SHORTEST_TTL_MS = 5000;

const { version } = createRequire(import.meta.url)('agentchart/package.json');

/** One connection's life, and the server's tools as it last listed them. */
export class Session {
  readonly client: Client;
  readonly transport: Transport;
  /** Whether it asks which protocol the server speaks. Otherwise it opens with the older `initialize`. */
  readonly probes: boolean;
  definitions: Definition[] | undefined;
  /** The end of the server's standard error. */
  log = '';
  #timeout: number;
  #connected: Promise<void> | undefined;
  #listing: Promise<Definition[]> | undefined;
  #isStale = true;
  #freshUntil = Infinity;
  #isSubscribed = false;

  constructor(server: McpServer, probes: boolean) {
    const onChanged = (): void => {
      this.#isStale = true;
    };
    this.probes = probes;
    this.#timeout = server.startTimeoutMs ?? START_TIMEOUT_MS;
    this.client = new Client(
      { name: 'agentchart', version },
      {
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } },
        listMaxPages: MOST_PAGES,
        versionNegotiation: { mode: probes ? 'auto' : 'legacy' },
      },
    );
    this.transport = isRemote(server)
      ? new HttpTransport(new URL(server.url), {
          requestInit: { headers: server.headers },
          authProvider: server.authProvider,
        })
      : processTransport(server, (text) => {
          this.log = (this.log + text).slice(-LOG_CHARS);
        });
  }

  /** Connects if it has yet to, and lists the tools again if they may have changed. */
  current(): Promise<Definition[]> {
    if (!this.#listing || this.#isStale || performance.now() >= this.#freshUntil) {
      [this.#isStale, this.#freshUntil] = [false, Infinity];
      const list = (): Promise<Definition[]> => this.#list();
      // One listing at a time, or an older one could finish last.
      this.#listing = this.#listing?.then(list, list) ?? list();
    }
    return this.#listing;
  }

  async #list(): Promise<Definition[]> {
    const timeout = this.#timeout;
    const options = { timeout, signal: AbortSignal.timeout(timeout) };
    try {
      this.#connected ??= this.client.connect(this.transport, options).then(() => this.#followSubscription());
      await this.#connected;
      const { tools, ttlMs }: { tools: Definition[]; ttlMs?: unknown } = this.client.getServerCapabilities()?.tools
        ? await this.client.listTools(undefined, { ...options, cacheMode: 'bypass' })
        : { tools: [] };
      const expires = typeof ttlMs === 'number' && (ttlMs > 0 || !this.#isSubscribed);
      this.#freshUntil = expires ? performance.now() + Math.max(ttlMs, SHORTEST_TTL_MS) : Infinity;
      if (!this.definitions || !isDeepStrictEqual(tools, this.definitions)) this.definitions = tools;
      return this.definitions;
    } catch (error) {
      this.#isStale = true;
      throw options.signal.aborted
        ? new Error(`no answer in ${timeout} ms. Check it, or raise startTimeoutMs.`)
        : error;
    }
  }

  /** A server with no sessions can be replaced unnoticed. The only sign is that its stream of changes ends. */
  #followSubscription(): void {
    const subscription = this.client.autoOpenedSubscription;
    this.#isSubscribed = subscription !== undefined;
    void subscription?.closed.then(() => {
      [this.#isSubscribed, this.#isStale] = [false, true];
    });
  }
}
