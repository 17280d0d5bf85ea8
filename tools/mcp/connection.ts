import type { CallToolResult, Tool as Definition } from '@modelcontextprotocol/client';
import { type JsonObject, ToolError } from '../../src/index.ts';
import { describe, isSessionLost, wantsOtherVersion, wasRefused } from './failures.ts';
import { checkServer, isRemote, type McpServer, redactor } from './server.ts';
import { Session } from './session.ts';
import { versionOf } from './tools.ts';

/** The agent times each call, so the SDK's own minute must not cut in. */
const NO_TIMEOUT = 2 ** 31 - 1;
const ERROR_CHARS = 1000;

/** One server. It is started when first needed, and again for the first call after it has died. */
export class Connection {
  readonly name: string;
  readonly server: McpServer;
  readonly redact: (text: string) => string;
  #session: Session | undefined;
  #definitions: Definition[] | undefined;
  #closing = new Set<Promise<void>>();
  #isClosed = false;
  #probes: boolean;

  constructor(name: string, server: McpServer) {
    checkServer(name, server);
    this.name = name;
    this.server = server;
    this.redact = redactor(server);
    // Some older servers exit at a probe, so over stdio only one that has refused `initialize` gets it.
    this.#probes = isRemote(server);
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
      this.#definitions = await session.current();
      return session;
    } catch (error) {
      // A listing that fails must not break off the calls that are under way.
      if (!session.definitions || isSessionLost(error)) this.#drop(session);
      if (session.probes || !wantsOtherVersion(error))
        throw new ToolError(this.#explain('could not be reached', error, session.definitions ? '' : session.log));
      this.#probes = true;
      return this.#ready();
    }
  }

  #open(): Session {
    const session = new Session(this.server, this.#probes);
    session.client.onclose = () => this.#drop(session);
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
