import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createAgent } from 'agentchart';
import { mcp } from 'agentchart/mcp';
import { scriptedModel } from 'agentchart/testing';
import { onTestFinished } from 'vitest';
import { root } from '../support/project.ts';

export const TEST_SERVER = join(root, 'test/tools/mcp-server.ts');
export const reference = (name: string) =>
  join(root, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'agentchart-mcp-')));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

export const logIn = (folder: string) =>
  existsSync(join(folder, 'log')) ? readFileSync(join(folder, 'log'), 'utf8').trim().split('\n') : [];

export function open(servers, options?) {
  const toolset = mcp(servers, options);
  onTestFinished(toolset.close);
  return toolset;
}

/** An agent whose scripted model makes these calls, one in each step. A call is a name, or a name and arguments. */
export function calling(toolset, calls, options = {}) {
  const steps = calls.map((call) => [call].flat()).map(([name, args = {}]) => ({ calls: [{ name, args }] }));
  return createAgent({ model: scriptedModel([...steps, { text: 'Done.' }]), toolsets: [toolset], ...options });
}

export const resultsOf = ({ messages }) => messages.flatMap(({ calls = [] }) => calls.map(({ result }) => result));

/** A zombie has ended, and only waits for a parent to notice. */
export function isAlive(pid: string) {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== 'linux' || !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ');
  } catch {
    return false;
  }
}
