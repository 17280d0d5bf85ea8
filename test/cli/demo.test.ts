import { expect, test } from 'vitest';
import { demos } from '../../tools/demo/demos.ts';
import { agentchart, enterProject } from '../support/cli.ts';
import { callOf, chatServer } from './chat-server.ts';

test('the default demo needs no key, ignores LLM_PROVIDER and proxies, and says that it is scripted', async () => {
  enterProject({}, { LLM_PROVIDER: 'nonsense', HTTP_PROXY: 'nonsense' });
  const { code, stdout, stderr } = await agentchart('demo', '--quiet');
  expect(code).toBe(0);
  expect(stdout).toContain('¥66');
  expect(stderr).toMatch(/model is scripted and the data is fixed/);
});

test('the stuck demo exits as stopped', async () => {
  enterProject();
  expect(await agentchart('demo', 'stuck')).toMatchObject({ code: 3, stderr: expect.stringContaining('no progress') });
});

test('a demo takes a model from the flags', async () => {
  enterProject();
  const { flags, requests } = await chatServer(callOf('get_weather', { city: 'Tokyo, Japan' }), { content: 'Mild.' });
  const { stdout, stderr } = await agentchart('demo', 'tokyo', ...flags);
  expect(stdout).toBe('Mild.\n');
  expect(stderr).not.toContain('scripted');
  expect(requests[1].body.messages.at(-1).content).toContain('"celsius":18');
});

test('the help names every demo', async () => {
  const { stdout } = await agentchart('demo', '--help');
  for (const name of demos.keys()) expect(stdout).toContain(name);
});
