import { createRequire } from 'node:module';
import { type CallToolResult, Client, type Tool as Definition, type Transport } from '@modelcontextprotocol/client';
import { type JsonObject, ToolError } from '../../src/index.ts';
import { describe, isSessionLost, wasRefused } from './failures.ts';
import { HttpTransport } from './http-transport.ts';
import { processTransport } from './process-transport.ts';
import { checkServer, isRemote, type McpServer, redactor } from './server.ts';
import { versionOf } from './tools.ts';

const START_TIMEOUT_MS = 30_000;
/** The agent times each call, so the SDK's own minute must not cut in. */
const NO_TIMEOUT = 2 ** 31 - 1;
const MOST_PAGES = 10_000;
const ERROR_CHARS = 1000;

const { version } = createRequire(import.meta.url)('agentchart/package.json');

/** One connection's life. It is stale until its tools are listed, and again when the server says that they changed. */
type Session = {
  client: Client;
  transport: Transport;
  connected?: Promise<void>;
  listing: Promise<void>;
  isStale: boolean;
};

/** One server. It is started when first needed, and again for the first call after it has died. */
export class Connection {
  readonly name: string;
  readonly server: McpServer;
  readonly redact: (text: string) => string;
  #session: Session | undefined;
  #definitions: Definition[] | undefined;
  #closing = new Set<Promise<void>>();
  #isClosed = false;
  #log = '';

  constructor(name: string, server: McpServer) {
    checkServer(name, server);
    this.name = name;
    this.server = server;
    this.redact = redactor(server);
  }

  /** A server that has died keeps its last list, so that the run goes on and a call can start it again. */
  async definitions(): Promise<Definition[]> {
    if (!this.#definitions) await this.#ready();
    else if (this.#session) await this.#ready().catch(() => {});
    return this.#definitions ?? [];
  }

  /** Sends a call once. It throws `ToolError` only if the tool did not begin. */
  async call(definition: Definition, args: JsonObject, signal: AbortSignal): Promise<CallToolResult> {
    const session = await this.#ready();
    const current = this.#definitions?.find(({ name }) => name === definition.name);
    if (!current || versionOf(current) !== versionOf(definition))
      throw new ToolError('Not run: the server has changed or removed this tool. Read its definition again.');
    if (signal.aborted) throw new ToolError('Not run: the call was stopped before it was sent.');
    // The result is only shown to the model, so a fault in its shape must not hide that the work was done.
    const options = { signal, timeout: NO_TIMEOUT, toolDefinition: { ...definition, outputSchema: undefined } };
    try {
      return await session.client.callTool({ name: definition.name, arguments: args }, options);
    } catch (error) {
      if (isSessionLost(error)) this.#drop(session);
      if (wasRefused(error)) throw new ToolError(this.#explain('did not take the call', error));
      throw new Error(this.#explain('failed during the call', error));
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    if (this.#session) this.#drop(this.#session);
    await Promise.all(this.#closing);
  }

  async #ready(): Promise<Session> {
    if (this.#isClosed) throw new ToolError(`MCP server "${this.name}" has been closed.`);
    this.#session ??= this.#open();
    const session = this.#session;
    try {
      // One listing at a time, or an older one could finish last.
      if (session.isStale) session.listing = session.listing.then(() => this.#list(session));
      session.isStale = false;
      await session.listing;
      return session;
    } catch (error) {
      this.#drop(session);
      throw new ToolError(this.#explain('could not be reached', error, this.#log));
    }
  }

  async #list(session: Session): Promise<void> {
    const { startTimeoutMs: timeout = START_TIMEOUT_MS } = this.server;
    const options = { timeout, signal: AbortSignal.timeout(timeout) };
    try {
      session.connected ??= session.client.connect(session.transport, options);
      await session.connected;
      const hasTools = session.client.getServerCapabilities()?.tools;
      const listed = hasTools && (await session.client.listTools(undefined, { ...options, cacheMode: 'bypass' }));
      this.#definitions = listed ? listed.tools : [];
    } catch (error) {
      throw options.signal.aborted
        ? new Error(`no answer in ${timeout} ms. Check it, or raise startTimeoutMs.`)
        : error;
    }
  }

  #open(): Session {
    const { server } = this;
    const onChanged = (): void => {
      session.isStale = true;
    };
    const client = new Client(
      { name: 'agentchart', version },
      {
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } },
        listMaxPages: MOST_PAGES,
        // To probe for the newest protocol over stdio, the server would have to be started twice.
        versionNegotiation: { mode: isRemote(server) ? 'auto' : 'legacy' },
      },
    );
    this.#log = '';
    const transport = isRemote(server)
      ? new HttpTransport(new URL(server.url), {
          requestInit: { headers: server.headers },
          authProvider: server.authProvider,
        })
      : processTransport(server, (text) => {
          this.#log = (this.#log + text).slice(-10 * ERROR_CHARS);
        });
    const session: Session = { client, transport, listing: Promise.resolve(), isStale: true };
    client.onclose = () => this.#drop(session);
    return session;
  }

  #drop(session: Session): void {
    if (this.#session !== session) return;
    this.#session = undefined;
    const closing = session.transport.close().catch(() => {});
    this.#closing.add(closing);
    void closing.then(() => this.#closing.delete(closing));
  }

  /** Secrets are hidden before the text is cut, since half of one would not be found. */
  #explain(what: string, error: unknown, log = ''): string {
    const said = this.redact(log).trim().slice(-ERROR_CHARS);
    const why = this.redact(describe(error)).slice(0, ERROR_CHARS);
    return `MCP server "${this.name}" ${what}: ${why}${said && `\nIt wrote: ${said}`}`;
  }
}
