import { expect, test } from 'vitest';
import { agentchart, enterProject, LIBRARY } from '../support/cli.ts';

const files = {
  'agent.ts': `${LIBRARY}
    const pay = tool({ description: 'Pays.', input: { type: 'object' }, effect: 'write', run: () => 'paid' });
    export default createAgent({ model: scriptedModel([{ text: 'Hi' }]), tools: { pay } });`,
  'no-agent.ts': 'export default {};',
  'throws.ts': 'throw new Error("The database is down.");',
  'misspelt.yaml': 'limits: { maxStep: 3 }',
  'negative.yaml': 'limits: { maxSteps: -1 }',
  'broken.yaml': 'limits: [',
  'list.yaml': '- model: x',
  'no-tool.yaml': 'tools: { constructor: { retries: 1 } }',
  'retried-write.yaml': 'tools: { pay: { retries: 1 } }',
  'utf16.yaml': Buffer.from('\uFEFFmodel: x', 'utf16le'),
};

test.each([
  ['run Hi', /No API key.*OPENAI_API_KEY[\s\S]*--base-url/],
  ['run Hi --provider anthropic', /ANTHROPIC_API_KEY/],
  ['run Hi --provider opneai', /opneai.*openai, anthropic/],
  ['run Hi --base-url http://127.0.0.1/v1', /--model/],
  ['run Hi --base-url nonsense --model x', /base URL is not.*http/],
  ['run Hi --max-turn 3', /unknown option[\s\S]*--max-turns/],
  ['run Hi --max-turns 0', /--max-turns.*above 0/],
  ['run Hi --max-tool-calls 1.5', /--max-tool-calls.*whole number/],
  ['run Hi --no-progress-threshold many', /--no-progress-threshold.*whole number/],
  ['run Hi --config absent.yaml', /absent.yaml.*no such file/],
  ['run Hi --config .', /it is a folder/],
  ['run Hi --config misspelt.yaml', /misspelt.yaml: limits: unknown key "maxStep".*maxSteps/],
  ['run Hi --config negative.yaml', /limits.maxSteps: .*above 0/],
  ['run Hi --config broken.yaml', /broken.yaml is not valid YAML.*line 1/],
  ['run Hi --config list.yaml', /key: value/],
  ['run Hi --config utf16.yaml', /Save it as UTF-8/],
  ['run Hi --agent agent.ts --config no-tool.yaml', /unknown tool "constructor".*pay/],
  ['run Hi --agent agent.ts --config retried-write.yaml', /retried-write.yaml.*pay/],
  ['run Hi --agent agent.ts --model x', /--provider or --base-url/],
  ['run Hi --agent absent.ts', /absent.ts.*no such file/],
  ['run Hi --agent no-agent.ts', /export default createAgent/],
  ['run Hi --agent throws.ts', /throws.ts.*The database is down/],
  ['run Hi --agent agent.ts --query Ho', /two questions/],
  ['run --agent agent.ts --query=', /no question/],
  ['demo constructor', /no demo "constructor".*trip, tokyo/],
  ['rnu', /unknown command[\s\S]*run/],
])('`%s` gets one message and code 2', async (line, message) => {
  enterProject(files);
  const { code, stdout, stderr } = await agentchart(...line.split(' '));
  expect(stderr).toMatch(message);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr.match(/^error: /gm)).toHaveLength(1);
  expect(stderr).not.toMatch(/^\s+at /m);
});
