// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the config's own variables.
import { writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { callOf, chatServer } from '../cli/chat-server.ts';
import { agentchart, enterProject, spawnAgentchart } from '../support/cli.ts';
import { isAlive, logIn, TEST_SERVER } from './mcp-support.ts';

const server = { command: process.execPath, args: [TEST_SERVER] };
const yaml = (mcpServers, more = {}) => ({ 'agent.yaml': JSON.stringify({ mcpServers, ...more }) });

test.each(['SIGINT', 'SIGKILL'])('after %s in the middle of a call, no process is left', async (signal) => {
  // Through a shell that stays, as npx does.
  const wrapped = { command: 'sh', args: ['-c', '"$@"; true', 'sh', process.execPath, TEST_SERVER], allow: ['hang'] };
  const folder = enterProject(yaml({ t: wrapped }));
  const { flags, requests } = await chatServer(callOf('t_pids', {}), callOf('t_hang', {}));
  const { child, exited } = spawnAgentchart('run', '-c', 'agent.yaml', ...flags, 'Go');
  await vi.waitFor(() => expect(logIn(folder)).toContain('hang'), 20_000);
  const pids = requests[1].body.messages.at(-1).content.split(' ');
  expect(pids.map(isAlive)).toEqual([true, true]);
  child.kill(signal);
  const { stderr } = await exited;
  if (signal === 'SIGINT') expect(stderr).toContain('unknown: t_hang');
  else await vi.waitFor(() => expect(pids.some(isAlive)).toBe(false), 10_000);
  expect(pids.some(isAlive)).toBe(false);
});

test('servers replace the demo tools, take variables and settings, and are not started to read a thread', async () => {
  const config = yaml({ t: { ...server, env: { TOKEN: '${SECRET}' } } }, { tools: { t_fail: { approval: false } } });
  enterProject({ ...config, '.env': 'SECRET=a-very-secret-token' });
  const { flags, requests } = await chatServer(callOf('t_fail', {}), { content: 'It failed.' });
  const { code, stderr } = await agentchart('run', '-c', 'agent.yaml', '-t', 't', ...flags, 'Go');
  expect([code, stderr.includes('demo tools')]).toEqual([0, false]);
  const others = requests[0].body.tools.map((each) => each.function.name).filter((name) => !name.startsWith('t_'));
  expect(others).toEqual(['read_result']);
  expect(requests[1].body.messages.at(-1).content).toContain('Bad token [hidden]');

  writeFileSync('agent.yaml', yaml({ t: { command: 'sh', args: ['-c', 'echo started > log'] } })['agent.yaml']);
  for (const command of [['threads'], ['show', 't'], ['inspect', '-t', 't', '--export', 't.html', ...flags]])
    expect((await agentchart(...command, '-c', 'agent.yaml')).code).toBe(0);
  expect(logIn('.').join()).not.toContain('started');
});

test("--break knows a server's tools", async () => {
  enterProject(yaml({ t: server }));
  const { flags } = await chatServer();
  const { stderr } = await agentchart('run', '-c', 'agent.yaml', '--break', 't_py', ...flags, 'Go');
  expect(stderr).toMatch(/cannot pause at "t_py".* t_pay,/);
});

test.each([
  [{ command: 'x', env: { A: '${UNSET}' } }, 'the variable UNSET is not set'],
  [{ command: 'x', url: 'http://127.0.0.1' }, 'takes no command'],
  [{ type: 'sse', url: 'http://127.0.0.1' }, 'mcpServers.t.type: expected stdio or http'],
  [{ url: 'localhost' }, 'needs a url that begins with'],
  [{ command: 'x', args: '-y x' }, 'expected a list'],
  [{}, 'needs either a command or a url'],
  [{ command: 'no-such-program' }, 'Check its command'],
])('%j is refused with its cause', async (entry, cause) => {
  enterProject(yaml({ t: entry }));
  const { flags } = await chatServer();
  const outcome = await agentchart('run', '-c', 'agent.yaml', ...flags, 'Go');
  expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});
