import type { StreamableHTTPClientTransportOptions } from '@modelcontextprotocol/client';

type Shared = {
  /** The writes that need not ask, by the server's own names for them, or `true` for all. */
  allow?: boolean | readonly string[];
  /** How long it may take to connect and list its tools. 30 seconds by default. */
  startTimeoutMs?: number;
  /** Text to hide in errors, besides the values of `env`, `headers` and the address's query. */
  secrets?: readonly string[];
};

/** A server that runs as a child process. */
export type LocalServer = Shared & { command: string; args?: string[]; env?: Record<string, string>; cwd?: string };

/** A server that is reached by streamable HTTP. */
export type RemoteServer = Shared & {
  url: string;
  headers?: Record<string, string>;
  authProvider?: StreamableHTTPClientTransportOptions['authProvider'];
};

/** An entry of `mcpServers`. */
export type McpServer = LocalServer | RemoteServer;

export const isRemote = (server: McpServer): server is RemoteServer => (server as RemoteServer).url !== undefined;

/** No message repeats an address or a header, since either may hold a key. */
export function checkServer(name: string, server: McpServer): void {
  const refuse = (cure: string): never => {
    throw new TypeError(`MCP server "${name}" ${cure}.`);
  };
  if (isRemote(server) === Boolean((server as LocalServer).command)) refuse('needs either a command or a url');
  if (!Array.isArray(server.allow) && typeof (server.allow ?? false) !== 'boolean')
    refuse('needs a list of tools, or true, as its allow');
  if (!isRemote(server)) return;
  const url = URL.parse(server.url);
  if (!/^https?:$/.test(url?.protocol ?? '')) refuse('needs a url that begins with https:// or http://');
  if (url?.username || url?.password) refuse('has a user or password in its url. Send it under headers');
}

/** Shorter values, such as "true" or "info", are settings, and hiding them would garble the message. */
const SHORTEST_SECRET = 8;

/** Gives a function that hides the server's secrets in a message. */
export function redactor(server: McpServer): (text: string) => string {
  const given = isRemote(server)
    ? [...Object.values(server.headers ?? {}), ...new URL(server.url).searchParams.values()]
    : Object.values(server.env ?? {});
  const secrets = [...given, ...(server.secrets ?? [])]
    .flatMap((value) => [value, value.trim().replace(/^(Bearer|Basic|Token) +/i, '')])
    .filter((value) => value.length >= SHORTEST_SECRET)
    .flatMap((value) => [value, encodeURIComponent(value.toWellFormed()), JSON.stringify(value).slice(1, -1)])
    .toSorted((a, b) => b.length - a.length);
  return (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text);
}
