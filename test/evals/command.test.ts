import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentchart, enterProject, LIBRARY, spawnAgentchart } from '../support/cli.ts';
import { root } from '../support/project.ts';

const support = (...args) => agentchart('eval', '--agent', 'demo:support', ...args);
const cases = (owner) => `defaults: { owner: ${owner} }
cases:
  - { name: orders, input: My orders?, expect: { answer: headphones } }
  - { name: "always \\e[2Jwrong", input: Hello, expect: { answer: goodbye } }`;

test("the demo's cases pass with no key, and leave no file", async () => {
  enterProject();
  const { code, stdout } = await support('-k', '2');
  expect(stdout).toMatch(/8 of 8 passed.*\npass\^1 100%, pass\^2 100%/);
  expect([code, readdirSync('.')]).toEqual([0, ['node_modules']]);
});

test('a failure gives its reason and code 1, and a comparison names what got worse', async () => {
  enterProject({ 'cases.yaml': cases('customer-1') });
  const first = await support('cases.yaml', '--out', 'out/base.json');
  expect(first).toMatchObject({ code: 1, stdout: expect.stringContaining('answer: no "goodbye"') });
  expect(first.stdout).not.toContain('\x1b');
  const since = ['cases.yaml', '--compare', 'out/base.json', '--only-worse'];
  expect((await support(...since)).code).toBe(0);
  writeFileSync('cases.yaml', cases('customer-2'));
  expect(await support(...since)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Worse:\n  orders: pass rate 100% → 0%'),
  });
});

test('a kept failure can be looked at later', async () => {
  enterProject({ 'cases.yaml': cases('customer-1') });
  const { stdout, stderr } = await support('cases.yaml', '--json', '--keep', 'failed.db');
  const { threadId } = JSON.parse(stdout).cases[1].trials[0];
  expect(stderr).toContain(`inspect --store failed.db --thread ${threadId}`);
  expect((await agentchart('show', threadId, '--store', 'failed.db')).stdout).toContain('I am a script');
});

test('a recording plays with no key, judges come from a module, and a stale recording gives code 3', async () => {
  enterProject({
    'cases.jsonl': '{"name":"hi","input":"Hi","data":"Hello","expect":{"judge":"greets"}}',
    'judges.ts': 'export const greets = ({ text, data }) => text.includes(data);',
    'agent.ts': `${LIBRARY} export default createAgent({ model: scriptedModel([{ text: 'Hello.' }]) });`,
    'agent.yaml': 'provider: openai\nstore: env:UNSET_DATABASE_URL',
    'other.yaml': 'instructions: Be brief.',
  });
  const run = (...args) => agentchart('eval', 'cases.jsonl', '--judges', 'judges.ts', '-a', 'agent.ts', ...args);
  expect((await run('--record', 'tape.jsonl')).code).toBe(0);
  expect((await run('--replay', 'tape.jsonl', '-c', 'agent.yaml')).code).toBe(0);
  expect(await run('--replay', 'tape.jsonl', '-c', 'other.yaml')).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('Be brief.'),
  });
});

test.each([
  [['--out', 'cases.yaml'], 'will not be replaced'],
  [['--record', 'cases.yaml'], 'will not be replaced'],
  [['--keep', 'cases.yaml'], '--keep'],
  [['--compare', 'cases.yaml'], 'Cannot compare'],
  [['--only', 'nothing'], 'no case has "nothing"'],
  [['--only-worse'], 'needs --compare'],
  [['missing.yaml'], 'no such file'],
])('%j is misuse, and the cases stay as they were', async (args, message) => {
  enterProject({ 'cases.yaml': cases('customer-1') });
  expect(await support('cases.yaml', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(readFileSync('cases.yaml', 'utf8')).toBe(cases('customer-1'));
});

test('Ctrl-C prints the report so far', async () => {
  enterProject({
    'cases.yaml': '[{ name: a, input: a, expect: { answer: Hi } }, { name: b, input: b, expect: { answer: Hi } }]',
    'agent.ts': `${LIBRARY} export default createAgent({ model: scriptedModel(({ messages }) =>
      messages[0].content === 'a' ? { text: 'Hi' } : new Promise(() => console.error('thinking'))) });`,
  });
  const { child, traced, exited } = spawnAgentchart('eval', 'cases.yaml', '-a', 'agent.ts', '--concurrency', '1');
  await traced('thinking');
  child.kill('SIGINT');
  expect(await exited).toMatchObject({ code: 130, stdout: expect.stringContaining('1 of 2 passed, 1 skipped') });
});

test("the manual's cases pass on the demo", async () => {
  const [, sample] = readFileSync(join(root, 'docs/evals.md'), 'utf8').match(/```yaml\n(.*?)```/s);
  enterProject({ 'cases.yaml': sample });
  expect((await support('cases.yaml')).stdout).toContain('2 of 2 passed');
});
