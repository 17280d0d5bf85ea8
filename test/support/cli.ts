import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { runCommand } from '../../src/cli/program.ts';
import { root } from './project.ts';

export const MAIN = join(root, 'src/cli/main.ts');

/** For a test's `agent.ts` to import the library by. */
export const LIBRARY = `import { createAgent, tool } from ${JSON.stringify(join(root, 'src/index.ts'))};
import { scriptedModel } from ${JSON.stringify(join(root, 'src/testing/scripted-model.ts'))};`;

/** Puts this test in a new folder with these files, and with these variables in place of the developer's own. */
export function enterProject(files: Record<string, string | Buffer> = {}, env: Record<string, string> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'agentchart-')));
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction');
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const realEnv = process.env;
  process.env = { PATH: realEnv.PATH, ...env };
  process.chdir(folder);
  onTestFinished(() => {
    process.env = realEnv;
    process.chdir(root);
    rmSync(folder, { recursive: true });
  });
  return folder;
}

/** Runs the command in this process, which is quick. Call `enterProject` first. */
export async function agentchart(...args: string[]) {
  using stdout = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  using stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const code = await runCommand(args);
  const written = (spy) => spy.mock.calls.map(([text]) => text).join('');
  return { code, stdout: written(stdout), stderr: written(stderr) };
}

/** Runs the command as a real process, for what only a process has: signals, pipes and an exit. */
export function spawnAgentchart(...args: string[]) {
  const child = spawn(process.execPath, [MAIN, ...args], { env: process.env });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  return {
    child,
    exited: once(child, 'close').then(([code]) => ({ code, ...output })),
    async traced(text: string) {
      while (!output.stderr.includes(text)) await once(child.stderr, 'data');
    },
  };
}
