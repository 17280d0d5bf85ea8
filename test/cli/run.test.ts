import { expect, test } from 'vitest';
import { agentchart, enterProject, LIBRARY } from '../support/cli.ts';
import { callOf, chatServer } from './chat-server.ts';

const weather = callOf('get_weather', { city: '北京' });

test('the answer goes to standard output, and the states, calls and results to standard error', async () => {
  enterProject();
  const { flags, requests } = await chatServer({ content: 'Let me look.', ...weather }, { content: '北京 12 °C。' });
  const { code, stdout, stderr } = await agentchart('run', 'How', 'cold?', ...flags);
  expect({ code, stdout }).toEqual({ code: 0, stdout: '北京 12 °C。\n' });
  expect(stderr.match(/(?<=\ds )\w+$/gm).join(' ')).toBe('think validate execute observe think validate finish');
  expect(stderr).toMatch(/→ get_weather {"city":"北京"}[\s\S]*✓ get_weather \(.+s\) .*"celsius":12/);
  expect(stderr).toContain('Let me look.');
  expect(stderr).toContain('done · 2 steps · 1 call · 30 tokens');
  expect(requests[0].body.messages).toMatchObject([{ role: 'user', content: 'How cold?' }]);
  expect(requests[1].body.messages.at(-1).content).toContain('light rain');
});

test('control characters reach neither stream, and --json keeps the exact text', async () => {
  enterProject();
  const text = 'a\x1b[2J\r\b\x07\x9b\u202eb';
  const { flags } = await chatServer({ content: text, ...callOf(text, { [text]: text }) }, { content: text });
  const plain = await agentchart('run', '--query', 'Hi', ...flags);
  const json = await agentchart('run', '--query', 'Hi', '--json', '--quiet', ...flags);
  expect((plain.stdout + plain.stderr + json.stdout).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(JSON.parse(json.stdout)).toMatchObject({ status: 'done', text });
  expect(json.stderr).toBe('');
});

test.each([
  ['--max-turns', '2', 'maxSteps', 2],
  ['--max-tool-calls', '1', 'maxToolCalls', 2],
  ['--no-progress-threshold', '2', 'noProgress', 3],
])('%s %s stops the run with code 3 and says how to go on', async (flag, value, reason, steps) => {
  enterProject();
  const { flags, requests } = await chatServer(weather);
  const { code, stdout, stderr } = await agentchart('run', 'Hi', '--json', flag, value, ...flags);
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 3, status: 'stopped', reason });
  expect(requests).toHaveLength(steps);
  expect(stderr).toMatch(new RegExp(`stopped: .*${flag}`));
});

test('a stopped run prints its closing reply, but no remark made on the way', async () => {
  enterProject({ 'agent.yaml': 'wrapUp: true' });
  const remark = { content: 'Let me look.', ...weather };
  const run = ['run', 'Hi', '--max-turns', '1', ...(await chatServer(remark, remark, { content: 'Rain.' })).flags];
  expect(await agentchart(...run)).toMatchObject({ code: 3, stdout: '' });
  expect(await agentchart(...run, '--config', 'agent.yaml')).toMatchObject({ code: 3, stdout: 'Rain.\n' });
});

test('a run that needs approval exits with code 4 and names the tool', async () => {
  enterProject({
    'agent.ts': `${LIBRARY}
      export default createAgent({
        model: scriptedModel([{ calls: [{ name: 'pay', args: {} }] }]),
        tools: { pay: tool({ description: 'Pays.', input: { type: 'object' }, approval: true, run: () => 'paid' }) },
      });`,
  });
  const { code, stdout, stderr } = await agentchart('run', 'Hi', '--agent', 'agent.ts', '--quiet');
  expect({ code, stdout, stderr }).toEqual({ code: 4, stdout: '', stderr: expect.stringMatching(/^waiting: .* pay/) });
});

test('a refused request fails with code 1 and one message', async () => {
  enterProject();
  const { code, stdout, stderr } = await agentchart('run', 'Hi', ...(await chatServer(401)).flags);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr.match(/The server said no/g)).toHaveLength(1);
});

test("a server of one's own gets LLM_API_KEY from .env, and never a provider's key", async () => {
  enterProject({ '.env': '\uFEFFLLM_API_KEY=mine\r\n' }, { OPENAI_API_KEY: 'theirs', LLM_API_KEY: '' });
  const { flags, requests } = await chatServer({ content: 'Hi' });
  await agentchart('run', 'Hi', ...flags);
  enterProject({}, { OPENAI_API_KEY: 'theirs' });
  await agentchart('run', 'Hi', ...flags);
  expect(requests[0].headers.authorization).toBe('Bearer mine');
  expect(JSON.stringify(requests[1])).not.toContain('theirs');
});

test('agent.yaml sets the model, its fallbacks, instructions and limits, and flags win over it', async () => {
  const [first, second] = [await chatServer(400), await chatServer(weather)];
  enterProject({
    '.env': 'LLM_API_KEY=one\nSPARE_KEY=two',
    'agent.yaml': `
      baseURL: ${first.url}
      model: big
      temperature: 0
      fallbacks: [{ baseURL: "${second.url}", model: spare, keyVariable: SPARE_KEY }]
      instructions: 请用中文回答。
      limits: { maxSteps: 1 }`,
  });
  const run = async (...flags) => JSON.parse((await agentchart('run', 'Hi', '--json', ...flags)).stdout);
  expect(await run('--config', 'agent.yaml')).toMatchObject({ reason: 'maxSteps', steps: 1 });
  expect(first.requests[0].body).toMatchObject({ model: 'big', temperature: 0 });
  expect(second.requests[0].body).toMatchObject({ model: 'spare', messages: [{ content: '请用中文回答。' }, {}] });
  expect([first, second].map(({ requests }) => requests[0].headers.authorization)).toEqual([
    'Bearer one',
    'Bearer two',
  ]);

  expect(await run('--config', 'agent.yaml', '--max-turns', '2', '--model', 'small')).toMatchObject({ steps: 2 });
  expect(first.requests.at(-1).body).toMatchObject({ model: 'small', temperature: 0 });
});

test("--agent keeps its own model and limits, and agent.yaml sets each tool's timeout and retries", async () => {
  enterProject(
    {
      'agent.yaml': 'tools: { slow: { timeoutMs: 5, retries: 1 } }',
      'agent.ts': `${LIBRARY}
        let tries = 0;
        const run = () => (++tries < 2 ? new Promise(() => {}) : \`try \${tries}\`);
        export default createAgent({
          model: scriptedModel([{ calls: [{ name: 'slow', args: {} }] }]),
          tools: { slow: tool({ description: 'Slow.', input: { type: 'object' }, effect: 'read', run }) },
          limits: { maxSteps: 1 },
        });`,
    },
    { LLM_PROVIDER: 'nonsense' },
  );
  const { stdout } = await agentchart('run', 'Hi', '--agent', 'agent.ts', '--config', 'agent.yaml', '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    reason: 'maxSteps',
    messages: [{}, { calls: [{ result: { status: 'ok', text: 'try 2' } }] }],
  });
});
