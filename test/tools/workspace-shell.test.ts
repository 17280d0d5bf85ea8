import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { memory } from 'agentchart';
import { sqlite } from 'agentchart/sqlite';
import { workspace } from 'agentchart/workspace';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { call, calling, DONE, scripted, statusesIn, textsIn } from '../support/agents.ts';
import { agentchart, enterProject, LIBRARY } from '../support/cli.ts';
import { needProgram } from '../support/programs.ts';
import { root as project } from '../support/project.ts';
import { folders, use } from './workspace-support.ts';

const bwrap = needProgram('bwrap');
afterEach(() => void vi.unstubAllEnvs());

const shell = (tools, command) => use(tools, 'shell', { command });
const running = (command, options) =>
  scripted(({ messages }) => (messages.length > 1 ? DONE : calling(call('shell', { command }))), options).agent;
const until = (check) => vi.waitUntil(check, { timeout: 10_000, interval: 10 });

/** A command with a child, and a way to see whether either lives. The child holds a lock until it dies. */
function lingering(root, start = '') {
  const isFree = async () => (await once(spawn('flock', ['-n', join(root, 'lock'), 'true']), 'exit'))[0] === 0;
  return {
    command: `${start} flock lock sh -c 'echo ran >> started; sleep 60' & wait`,
    started: () => until(() => existsSync(join(root, 'started'))),
    gone: () => until(isFree),
  };
}

function withoutSandbox(root) {
  vi.stubEnv('PATH', root);
  const tools = workspace(root);
  vi.unstubAllEnvs();
  return tools;
}

describe.skipIf(!bwrap)('in the sandbox', () => {
  test('a failing command is a result, with its output as plain text', async () => {
    const result = await shell(workspace(folders().root), `node -p 1+1; printf '\\033[31mred' >&2; exit 3`);
    expect(result).toEqual({ status: 'ok', text: 'Exit code 3.\n2\nred' });
  });

  test('a command has no home, environment or network, and writes only to the workspace', async () => {
    const { root, outside } = folders();
    vi.stubEnv('HOME', outside);
    vi.stubEnv('OUR_KEY', 'SECRET');
    await using server = createServer((socket) => socket.end('SECRET')).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const tools = workspace(root);
    const { text } = await shell(
      tools,
      `env; cat ${outside}/secret.txt; cat </dev/tcp/127.0.0.1/${server.address().port}; touch ../beside made
       ln -s ${outside} link; for path in / /usr /proc; do grep -q " $path ro,"  /proc/self/mountinfo || echo OPEN; done`,
    );
    expect(text).not.toMatch(/SECRET|OPEN/);
    expect(text).toContain('Connection refused');
    expect([readdirSync(root), existsSync(join(root, '../beside'))]).toEqual([['link', 'made'], false]);
    expect((await use(tools, 'read_file', { path: 'link/secret.txt' })).text).toContain('outside the workspace');
  });

  test('a guarded path cannot be read, changed, replaced or created', async () => {
    const { root } = folders({ '.env': 'SECRET', 'conf/a': 'ours' });
    const { text } = await shell(
      workspace(root, { readOnly: ['conf/a', 'missing'] }),
      'ln .env b; mv .env c; cat .env b c; mv conf d; rm conf/a; echo x >conf/a; echo x >missing; mkdir .git/hooks',
    );
    expect(text).not.toContain('SECRET');
    expect(readdirSync(root, { recursive: true })).toEqual(['.env', 'conf', 'conf/a']);
    expect(readFileSync(join(root, 'conf/a'), 'utf8')).toBe('ours');
  });

  test('time and output are limited', async () => {
    const { root } = folders();
    const { command, gone } = lingering(root, 'setsid');
    expect((await shell(workspace(root, { timeoutMs: 200 }), command)).text).toMatch(/^Killed after 200 ms/);
    await gone();
    expect((await shell(workspace(root), 'yes')).text).toMatch(/^Killed after 4 MiB/);
  });

  test('a crash ends the command, and a resume does not repeat it', async () => {
    const { root, top } = folders();
    const { command, started, gone } = lingering(root, 'setsid');
    const file = join(top, 'threads.db');
    const child = spawn(process.execPath, [
      '--input-type=module',
      '--eval',
      `${LIBRARY} import { workspace } from '${project}/tools/workspace/index.ts';
      import { sqlite } from '${project}/src/stores/sqlite.ts';
      const model = scriptedModel(${JSON.stringify([calling(call('shell', { command }))])});
      await createAgent({ model, tools: workspace('${root}'), store: sqlite('${file}') }).thread('t').send('Go');`,
    ]);
    onTestFinished(() => void child.kill('SIGKILL'));
    await started();
    child.kill('SIGKILL');
    await gone();
    const store = sqlite(file);
    const resumed = await running(command, { tools: workspace(root), store })
      .thread('t')
      .resume();
    expect(resumed.pending).toMatchObject([{ kind: 'unknown', tool: 'shell' }]);
    expect(readFileSync(join(root, 'started'), 'utf8')).toBe('ran\n');
  });

  test('a sandbox that vanishes runs nothing', async () => {
    const { root, outside } = folders();
    writeFileSync(join(outside, 'bwrap'), `#!/bin/sh\nexec ${bwrap} "$@"`, { mode: 0o755 });
    vi.stubEnv('PATH', outside);
    const tools = workspace(root);
    const notStarted = { status: 'error', text: expect.stringContaining('did not start') };
    writeFileSync(join(outside, 'bwrap'), '#!/bin/sh\necho no namespaces >&2; exit 1');
    expect(await shell(tools, 'echo >made')).toEqual(notStarted);
    expect(workspace(root).shell.approval).toBe(true);
    rmSync(join(outside, 'bwrap'));
    expect(await shell(tools, 'echo >made')).toEqual(notStarted);
    expect(readdirSync(root)).toEqual([]);
  });

  test('an approval given for the sandbox is asked for again on a machine with none', async () => {
    const { root } = folders();
    const common = { store: memory(), policy: () => 'ask' };
    const on = (tools) => running('echo >made', { ...common, tools }).thread('t');
    const { pending } = await on(workspace(root)).send('Go');
    expect((await on(withoutSandbox(root)).approve(pending[0].id)).pending).toMatchObject([{ kind: 'approval' }]);
    expect(readdirSync(root)).toEqual([]);
  });

  test("agent.yaml gives a workspace that cannot reach the agent's own files", async () => {
    const command =
      'echo x >>agent.yaml; echo x >>bot.ts; head -c 15 notes.db; head -c 15 agentchart.db; cat .env; seq 20000';
    const agent = `${LIBRARY} export default createAgent({ model: scriptedModel(({ messages }) => {
      const text = messages.at(-1).calls?.[0].result.text;
      if (!text) return { calls: [{ name: 'shell', args: { command: '${command}' } }] };
      const ref = text.match(/ref "(\\w+)"/)?.[1];
      return ref ? { calls: [{ name: 'read_result', args: { ref, pattern: '[a-z]|^9999$' } }] } : { text };
    }) });`;
    enterProject({ 'agent.yaml': 'workspace: .\nmemory: notes.db', 'bot.ts': agent, '.env': 'KEY=SECRET' });
    const { stdout } = await agentchart('run', '--config', 'agent.yaml', '--agent', './bot.ts', 'Go');
    expect(stdout).toMatch(/agent.yaml: Read-only.*bot.ts: Read-only.*notes.db.*agentchart.db.*: 9999/s);
    expect(stdout).not.toMatch(/SECRET|SQLite format/);
  });
});

test.each(bwrap ? ['with', 'without'] : ['without'])('a cancel kills every process, %s a sandbox', async (kind) => {
  const { root } = folders();
  const { command, started, gone } = lingering(root, kind === 'with' ? 'setsid' : 'PATH=/usr/bin:/bin');
  const tools = kind === 'with' ? workspace(root) : withoutSandbox(root);
  const thread = running(command, { tools, policy: () => 'ask' }).thread('t');
  const result = thread.approve((await thread.send('Go')).pending[0].id);
  await started();
  await thread.cancel();
  expect(statusesIn(await result)).toEqual(['unknown']);
  await gone();
});

test('with no sandbox, or one that the model could have written, a command waits for approval', async () => {
  const { root } = folders();
  writeFileSync(join(root, 'bwrap'), '#!/bin/sh\n', { mode: 0o755 });
  const tools = withoutSandbox(root);
  const thread = running('echo >made; echo ran', { tools }).thread('t');
  const { pending } = await thread.send('Go');
  expect((await shell({ shell: { ...tools.shell, approval: false } }, 'echo >made')).status).toBe('error');
  expect(readdirSync(root)).toEqual(['bwrap']);
  expect(textsIn(await thread.approve(pending[0].id))).toEqual(['Exit code 0.\nran']);
});
