import { resolve } from 'node:path';
import { z } from 'zod';
import type { McpServer } from '../../../tools/mcp/index.ts';
import { variable } from '../environment.ts';
import { UsageError } from '../exit.ts';
import { closeAtEnd } from '../opened.ts';
import { count, flag, named, section, text } from '../settings.ts';
import { feature } from './feature.ts';

// YAML reads a port or `true` as a number or a flag, but a process takes only text.
const word = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String);
const words = named(word.nullable()).optional();

const entry = section({
  type: z.enum(['stdio', 'http', 'streamable-http', 'streamableHttp'], 'expected stdio or http').optional(),
  command: text,
  args: z.array(word, 'expected a list, such as [-y, some-server]').optional(),
  env: words,
  cwd: text,
  url: text,
  headers: words,
  allow: z.union([z.boolean(), z.array(z.string())], 'expected a list of tools, or true').optional(),
  startTimeoutMs: count,
  disabled: flag,
});
type Entry = z.infer<typeof entry>;

function serverOf(name: string, given: Entry, folder: string): McpServer {
  const { type, command, args, env, cwd, url, headers, allow, startTimeoutMs } = given;
  const isRemote = type ? type !== 'stdio' : url !== undefined;
  const [stray] = Object.entries(isRemote ? { command, args, env, cwd } : { url, headers }).find(([, is]) => is) ?? [];
  if (stray)
    throw new UsageError(`${name}: a server over ${isRemote ? 'HTTP' : 'stdio'} takes no ${stray}. Remove it.`);

  const secrets: string[] = [];
  const fill = (template = ''): string =>
    template.replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, key: string, fallback?: string) => {
      const value = variable(key);
      if (value === undefined && fallback === undefined)
        throw new UsageError(`${name}: the variable ${key} is not set. Put it in the environment or in .env.`);
      // A folder's name is no secret, and an error about a path is useless without it.
      if (value && !['HOME', 'PWD'].includes(key)) secrets.push(value);
      return value ?? fallback ?? '';
    });
  const fillEach = (values: Entry['env'] = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(values).flatMap(([key, value]) => (value === null ? [] : [[key, fill(value)]])));

  const shared = { allow, startTimeoutMs, secrets };
  if (isRemote) return { ...shared, url: fill(url), headers: fillEach(headers) };
  return {
    ...shared,
    command: fill(command),
    args: args?.map(fill),
    env: fillEach(env),
    cwd: resolve(folder, fill(cwd)),
  };
}

export const mcpServers = feature({
  schema: named(entry),
  async load(entries, { folder }) {
    const enabled = Object.entries(entries).filter(([, { disabled }]) => !disabled);
    const servers = Object.fromEntries(enabled.map(([name, given]) => [name, serverOf(name, given, folder)]));
    const toolset = (await import('../../../tools/mcp/index.ts')).mcp(servers);
    // One server that cannot start ends the command before a thread is touched, and the others must end with it.
    closeAtEnd(toolset.close);
    await toolset.list();
    return { toolsets: [toolset] };
  },
});
