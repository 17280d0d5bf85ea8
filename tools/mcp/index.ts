import type { AnyTool, Tools, Toolset } from '../../src/index.ts';
import { searchTools } from '../search-tools.ts';
import { Connection } from './connection.ts';
import type { McpServer } from './server.ts';
import { toolsOf } from './tools.ts';

export { searchTools } from '../search-tools.ts';
export type { LocalServer, McpServer, RemoteServer } from './server.ts';

/** The tools of some MCP servers. Closing it ends the servers that it started. */
export type McpToolset = Required<Toolset> & AsyncDisposable;

/** Offers each server's tools as `<server>_<tool>`. A server is started or reached when its tools are first needed. */
export function mcp(servers: Record<string, McpServer>, { searchAbove }: { searchAbove?: number } = {}): McpToolset {
  const connections = Object.entries(servers).map(([name, server]) => new Connection(name, server));
  let known = { lists: [] as unknown[], byName: new Map<string, AnyTool>(), tools: {} as Tools };

  async function list(): Promise<Tools> {
    const lists = await Promise.all(connections.map((connection) => connection.definitions()));
    if (lists.every((definitions, at) => definitions === known.lists[at])) return known.tools;
    const entries = connections.flatMap((connection, at) => toolsOf(connection, lists[at] ?? [], known.byName));
    const byName = new Map<string, AnyTool>();
    for (const [name, tool] of entries) {
      if (byName.has(name)) throw new Error(`Two MCP servers offer a tool named "${name}". Rename one of the servers.`);
      byName.set(name, tool);
    }
    known = { lists, byName, tools: Object.fromEntries(byName) };
    return known.tools;
  }

  async function close(): Promise<void> {
    await Promise.all(connections.map((connection) => connection.close()));
  }

  return { ...searchTools({ list, close }, { above: searchAbove }), [Symbol.asyncDispose]: close };
}
