import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createAgent } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { enterProject } from '../support/cli.ts';

/** A project whose files may lie in folders. */
export function useFiles(files = {}, env = {}) {
  enterProject({}, env);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

/** The result of one call by a scripted model, in a new thread. */
export async function callTool({ tools }, name, args = {}, owner = undefined) {
  const model = scriptedModel([{ calls: [{ name, args }] }, { text: 'Done.' }]);
  const { messages } = await createAgent({ model, tools }).run('Go', { owner });
  return messages[1].calls[0].result;
}
