// A server's definitions as the agent's tools.
import { hash } from 'node:crypto';
import type { Tool as Definition } from '@modelcontextprotocol/client';
import { stringify } from 'safe-stable-stringify';
import { type AnyTool, type JsonObject, type Tool, ToolError } from '../../src/index.ts';
import type { Connection } from './connection.ts';
import { partsOf } from './results.ts';

const LONGEST_NAME = 64;

/** Changes with anything that says what the tool does. */
export function versionOf({ name, title, description, inputSchema, outputSchema, annotations }: Definition): string {
  const said = stringify({ name, title, description, inputSchema, outputSchema, annotations });
  return hash('sha256', String(said)).slice(0, 32);
}

/** `<server>_<tool>`, in the letters and length that every provider takes. A hash keeps altered names apart. */
function namesOf(server: string, definitions: Definition[]): string[] {
  const plain = (name: string): string => `${server}_${name}`.replace(/[^\w-]/g, '_');
  const alike = Map.groupBy(definitions, ({ name }) => plain(name));
  return definitions.map(({ name }) => {
    const isClear = !/[^\w-]/.test(name) || alike.get(plain(name))?.length === 1;
    if (isClear && plain(name).length <= LONGEST_NAME) return plain(name);
    return `${plain(name).slice(0, LONGEST_NAME - 9)}_${hash('sha256', `${server}_${name}`).slice(0, 8)}`;
  });
}

function toolOf(connection: Connection, definition: Definition, offeredAs: string, version: string): Tool {
  const { allow } = connection.server;
  const isRead = definition.annotations?.readOnlyHint === true;
  const isAllowed = typeof allow === 'object' ? allow.includes(definition.name) || allow.includes(offeredAs) : allow;
  // A schema is data. This key would have it taken for a library's.
  const { '~standard': _, ...input } = definition.inputSchema as JsonObject;
  return {
    description: definition.description ?? definition.title ?? '',
    input,
    effect: isRead ? 'read' : 'write',
    approval: !isRead && !isAllowed,
    version,
    async run(args, { signal }) {
      const result = await connection.call(definition, args, signal);
      const parts = partsOf(result);
      const texts = parts.filter((part) => typeof part === 'string');
      if (!result.isError) return texts.length < parts.length ? parts : texts.join('\n') || undefined;
      // The call is over and the server has said how. Calling that unknown would stall the run at each mistyped path.
      const caution = isRead ? '' : '\nThe server may have done part of the work. Check before you call it again.';
      throw new ToolError(connection.redact(texts.join('\n') || 'The server reported a failure.') + caution);
    },
  };
}

/** The server's tools by name. One whose definition is as it was in `earlier` stays the same object. */
export function toolsOf(
  connection: Connection,
  listed: Definition[],
  earlier: ReadonlyMap<string, AnyTool>,
): [string, AnyTool][] {
  // A list that changes while it is paged may name a tool twice. One that runs only as a task cannot be called.
  const definitions = [...new Map(listed.map((definition) => [definition.name, definition])).values()].filter(
    ({ execution }) => execution?.taskSupport !== 'required',
  );
  return namesOf(connection.name, definitions).map((name, at) => {
    const definition = definitions[at] as Definition;
    const [known, version] = [earlier.get(name), versionOf(definition)];
    return [name, known?.version === version ? known : toolOf(connection, definition, name, version)];
  });
}
