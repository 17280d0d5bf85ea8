// Files as people type and paste them. Each is read, or gets a message that names the cause.
import { expect, test } from 'vitest';
import { agentchart, enterProject } from '../support/cli.ts';

const CASE = '- name: a\n  input: Hi\n  expect:\n';

test.each([
  ['a.yaml', 'model:\u00a0small\nstream: false', 'Line 1 has a no-break or wide space'],
  ['a.yaml', 'limits:\n\u3000maxSteps: 3', 'Line 2 has a no-break or wide space'],
  ['a.yaml', 'model：small', 'Line 1 has a full-width colon'],
  ['a.yaml', '```yaml\nmodel: small\n```', 'Line 1 is a Markdown fence'],
  ['a.yaml', 'instructions: !Be brief', 'Unresolved tag: !Be'],
  ['a.yaml', 'limits: { maxSteps: "3" }', 'limits.maxSteps: expected a whole number above 0. Write it without quotes.'],
  ['agent.ts', '', 'Give it with --agent'],
  ['cases.yaml', `${CASE}    maxSteps:\u00a03`, 'Line 4 has a no-break or wide space'],
  ['cases.yaml', `${CASE}    maxSteps: "3"`, 'Write it without quotes'],
  ['cases.jsonl', '[\n{ "name": "a" }\n]', 'Rename it to end in .json'],
])('%s with %j is refused with the cause', async (name, text, cause) => {
  enterProject({ [name]: text });
  const args = name.startsWith('cases') ? ['eval', name] : ['run', 'Hi', '--config', name];
  expect(await agentchart(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test.each(['GROQ_API_KEY: secret', 'set GROQ_API_KEY=secret', '$env:GROQ_API_KEY="secret"', 'secret'])(
  'the line %j of .env is named by its number alone',
  async (line) => {
    enterProject({ '.env': `# Keys\nexport PEM="one\ntwo: 2\nthree" # A note\n${line}\n` });
    const { stderr } = await agentchart('run', 'Hi');
    expect(stderr).toContain('Line 5 of .env is ignored');
    expect(stderr).not.toContain('secret');
  },
);

test('an agent.yaml that is not named, or is named by the wrong flag, is pointed out', async () => {
  enterProject({ 'agent.yaml': 'provider: groq' });
  expect((await agentchart('run', 'Hi')).stderr).toContain('only if you name it: --config agent.yaml');
  expect((await agentchart('run', 'Hi', '--agent', 'agent.yaml')).stderr).toContain('Give it with --config');
});
