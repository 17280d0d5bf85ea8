import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Agent } from '../index.ts';
import { messageOf, UsageError } from './exit.ts';
import { SUPPORT_AGENT } from './flags.ts';

function explain(error: unknown, url: string): string {
  const message = messageOf(error);
  if (/outside a module|Unexpected token 'export'/.test(message)) {
    return 'Node read it as CommonJS. Set "type": "module" in package.json, or rename it to end in .mts.';
  }
  // The stack is left out, but the line that it names in the user's own file is worth having.
  const line = Error.isError(error) && error.stack?.match(new RegExp(`${RegExp.escape(url)}:(\\d+)`))?.[1];
  return line ? `line ${line}: ${message}` : message;
}

/** A module's agent, and the options of `check` that it may export beside it. */
export type AgentModule = { agent: Agent; checks?: unknown };

/** Loads a user's module, or says why it cannot. */
export async function importModule(path: string) {
  if (!existsSync(path)) throw new UsageError(`Cannot load ${path}: there is no such file. Check the path.`);
  const url = pathToFileURL(path).href;
  return import(url).catch((cause: unknown) => {
    throw new UsageError(`Cannot load ${path}: ${explain(cause, url)}`, { cause });
  });
}

/** Loads a user's module, whose default export is an agent. */
export async function importAgent(path: string): Promise<AgentModule> {
  if (/\.ya?ml$/i.test(path)) throw new UsageError(`${path} is a config. Give it with --config.`);
  const { default: agent, checks } = await importModule(path);
  // The module may use another copy of the library, so an agent is known by its shape.
  if (typeof agent?.run === 'function' && typeof agent.with === 'function') return { agent, checks };
  throw new UsageError(`${path} does not export an agent. End it with: export default createAgent({ … })`);
}

/** What `check` searches: a user's module, or the support demo with a ledger that stays empty. */
export async function loadChecked(name: string): Promise<AgentModule> {
  if (name !== SUPPORT_AGENT) return importAgent(name);
  // The commands that only read threads load this file, and need no machine.
  const { createAgent } = await import('../agent.ts');
  const { supportOptions } = await import('../../tools/demo/support/agent.ts');
  const { checks, emptyLedger } = await import('../../tools/demo/support/checks.ts');
  return { agent: createAgent(supportOptions(emptyLedger)) as Agent, checks };
}
