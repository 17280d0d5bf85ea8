import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callOf, chatServer } from '../cli/chat-server.ts';
import { agentchart, enterProject, spawnAgentchart } from '../support/cli.ts';
import { needProgram } from '../support/programs.ts';
import { reference } from './mcp-support.ts';

const REPOSITORY = {
  'sum.mjs': 'export const sum = (a, b) => a - b;\n',
  'sum.test.mjs': `import assert from 'node:assert';
import { test } from 'node:test';
import { sum } from './sum.mjs';
test('adds', () => assert.equal(sum(2, 3), 5));
`,
};

test.skipIf(!needProgram('bwrap'))('one agent.yaml mends a failing test, though killed halfway', async () => {
  const repository = join(enterProject(), 'repo');
  mkdirSync(repository);
  for (const [name, text] of Object.entries(REPOSITORY)) writeFileSync(join(repository, name), text);
  const path = join(repository, 'sum.mjs');
  const runTests = callOf('shell', { command: 'echo ran >> runs; node --test-reporter=tap sum.test.mjs' });
  const { server, requests, url } = await chatServer(
    runTests,
    callOf('files_read_text_file', { path }),
    callOf('files_edit_file', { path, edits: [{ oldText: 'a - b', newText: 'a + b' }] }),
    { content: 'This scripted reply is never heard.' },
    runTests,
    { content: 'Mended.' },
  );
  writeFileSync(
    'agent.yaml',
    `baseURL: ${url}
model: scripted
workspace: repo
mcpServers:
  files:
    command: node
    args: [${JSON.stringify(reference('filesystem'))}, repo]
    allow: [edit_file]
`,
  );

  const { child, exited } = spawnAgentchart('run', '-c', 'agent.yaml', '-t', 'mend', 'Mend the failing test.');
  server.on('request', (request) => {
    if (requests.length === 3) request.on('end', () => child.kill('SIGKILL'));
  });
  expect(await exited).toMatchObject({ code: null, stdout: '' });
  expect(await agentchart('resume', 'mend', '-c', 'agent.yaml')).toMatchObject({ code: 0, stdout: 'Mended.\n' });

  const results = requests.at(-1).body.messages.filter(({ role }) => role === 'tool');
  expect(results.map(({ content }) => content)).toEqual(
    ['# fail 1', 'a - b', '+export const sum = (a, b) => a + b', '# pass 1'].map((text) =>
      expect.stringContaining(text),
    ),
  );
  expect(readFileSync(join(repository, 'runs'), 'utf8')).toBe('ran\nran\n');
  expect(spawnSync(process.execPath, ['sum.test.mjs'], { cwd: repository }).status).toBe(0);
});
