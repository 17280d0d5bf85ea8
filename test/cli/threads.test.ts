import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { quote } from '../../src/cli/command-line.ts';
import { visibleJson } from '../../src/visible.ts';
import { agentchart, enterProject, LIBRARY, spawnAgentchart } from '../support/cli.ts';
import { callOf, chatServer } from './chat-server.ts';

const SUPPORT = ['--agent', 'demo:support'];
const refunds = () =>
  existsSync('demo-refunds.jsonl') ? readFileSync('demo-refunds.jsonl', 'utf8').trim().split('\n') : [];
const json = async (...args) => JSON.parse((await agentchart(...args, '--json')).stdout);

async function waitingDemo() {
  enterProject();
  const { threadId, pending } = await json('demo', 'support');
  return [threadId, pending[0].id];
}

/** An agent whose scripted model calls `act` until it has a result, and then repeats that result. */
const agentWith = (definition, options = '') => `${LIBRARY}
  export default createAgent({
    model: scriptedModel(({ messages }) => {
      const result = messages.at(-1).calls?.[0].result;
      return result ? { text: result.text } : { calls: [{ name: 'act', args: { to: 'a\\u200bb' } }] };
    }),
    tools: { act: tool({ description: 'Acts.', input: { type: 'object' }, ${definition} }) }, ${options}
  });`;

test('the printed command approves from a new process, and run twice it changes nothing', async () => {
  enterProject();
  const { code, stderr } = await spawnAgentchart('demo', 'support', '--store', "it's $mine.db").exited;
  expect({ code, refunds: refunds() }).toEqual({ code: 4, refunds: [] });
  const command = stderr.match(/^ {2}(.* approve .*)$/m)[1];
  const shell = () =>
    execFileSync('sh', ['-c', `${command} 2>&1; echo "exit $?"`], { encoding: 'utf8', env: process.env });
  expect(shell()).toContain('refunded $79 for order A1.\nexit 0');
  expect(shell()).toMatch(/changed nothing[\s\S]*exit 5/);
  expect(refunds()).toHaveLength(1);
});

test('edited arguments are checked, and show says who approved what and when', async () => {
  const ids = await waitingDemo();
  expect((await agentchart('show', ids[0])).stdout).toContain(`request: ${ids[1]}\nrefund needs approval`);
  const approve = (...flags) => agentchart('approve', ...ids, ...SUPPORT, '--by', 'staff-7', ...flags);
  expect(await approve('--args', '[')).toMatchObject({ code: 2 });
  expect(await approve('--answer', 'no')).toMatchObject({ code: 2 });
  expect(await approve('--args', '{"amount":5}')).toMatchObject({ code: 5, stdout: '' });
  expect(await approve('--args', '{"orderId":"A1","amount":5}')).toMatchObject({ code: 0 });
  expect((await agentchart('show', ids[0])).stdout).toMatch(/"amount":5}\n {2}approved by staff-7 at \d{4}-/);
  expect(await json('show', ids[0])).toMatchObject({
    status: 'done',
    decisions: [{ verdict: 'approved', by: 'staff-7' }],
  });
});

test('the wrong agent leaves the request waiting, and a denial ends it with no refund', async () => {
  const ids = await waitingDemo();
  const wrong = await agentchart('approve', ...ids, ...(await chatServer({ content: 'Hi' })).flags);
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining('needs the tool "refund"') });
  expect((await agentchart('approve', ...ids)).stderr).toContain('Give the --agent');
  expect(await json('threads', '--status', 'waiting')).toMatchObject([{ id: ids[0], owner: 'customer-1' }]);
  expect((await agentchart('deny', ...ids, ...SUPPORT, '--reason', 'Too late.')).stdout).toContain('Too late.');
  expect(await json('threads', '--status', 'waiting')).toEqual([]);
  expect(refunds()).toEqual([]);
});

test('cancel and delete need no agent', async () => {
  const ids = await waitingDemo();
  expect(await agentchart('cancel', ids[0])).toMatchObject({ code: 0 });
  expect(await agentchart('cancel', ids[0])).toMatchObject({ code: 5 });
  expect(await agentchart('approve', ...ids, ...SUPPORT)).toMatchObject({ code: 5 });
  expect(await agentchart('delete', ids[0])).toMatchObject({ code: 0 });
  expect(await json('threads')).toEqual([]);
});

test('reading, and a run that never waits, leave no file', async () => {
  enterProject();
  expect(await agentchart('demo')).toMatchObject({ code: 0 });
  expect(await agentchart('threads')).toMatchObject({ code: 0, stdout: '' });
  for (const line of ['show t', 'resume t', 'approve t r', 'delete t']) {
    expect(await agentchart(...line.split(' '))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no thread "t"'),
    });
  }
  expect(readdirSync('.')).toEqual(['node_modules']);
});

test('a business key holds across plain runs', async () => {
  enterProject({ 'agent.ts': agentWith(`key: () => 'once', run: () => 'acted'`) });
  expect((await agentchart('run', 'Go', '-a', 'agent.ts')).stdout).toBe('acted\n');
  expect((await agentchart('run', 'Go', '-a', 'agent.ts')).stdout).toContain('already done');
});

test("a tool's question is shown in full and answered, in the config's store", async () => {
  enterProject({
    'agent.yaml': 'store: mine.db',
    'agent.ts': agentWith(`effect: 'read', run: (args, { ask, answer }) => answer?.value ?? ask('Which\\ncolour?')`),
  });
  const flags = ['-a', 'agent.ts', '-c', 'agent.yaml'];
  const { stdout, stderr } = await agentchart('run', 'Go', '--json', ...flags);
  expect(stderr).toContain('act asks: Which\\u000acolour?\n{\n  "to": "a\\u200bb"\n}');
  const { threadId, pending } = JSON.parse(stdout);
  expect(await agentchart('approve', threadId, pending[0].id, ...flags)).toMatchObject({ code: 2 });
  expect((await agentchart('approve', threadId, pending[0].id, '--answer', 'red', ...flags)).stdout).toBe('red\n');
  expect(readdirSync('.').filter((name) => name.endsWith('.db'))).toEqual(['mine.db']);
});

test("after a kill inside a write, resume waits for resolve, in the agent's own store", async () => {
  const sqlite = `import { sqlite } from ${JSON.stringify(`${import.meta.dirname}/../../src/stores/sqlite.ts`)};`;
  const kill = `effect: 'write', run: () => process.kill(process.pid, 'SIGKILL')`;
  enterProject({ 'agent.mts': sqlite + agentWith(kill, `store: sqlite('own.db')`) });
  await spawnAgentchart('run', 'Go', '-t', 't', '-a', 'agent.mts').exited;
  const { pending } = await json('resume', 't', '-a', 'agent.mts');
  expect(pending).toMatchObject([{ kind: 'unknown', tool: 'act' }]);
  const resolve = (...flags) => agentchart('resolve', 't', pending[0].id, '-a', 'agent.mts', ...flags);
  expect(await resolve('--result', 'paid', '--retry')).toMatchObject({ code: 2 });
  expect(await resolve('--result', 'paid')).toMatchObject({ code: 0, stdout: 'paid\n' });
  expect(existsSync('agentchart.db')).toBe(false);
});

test('a piped line is a message, and never an approval', async () => {
  enterProject();
  const { child, exited } = spawnAgentchart('chat', ...SUPPORT, '--thread', 't');
  child.stdin.end('\uFEFFWhere is A1?\r\n\r\nRefund it\ny\nyes\n');
  expect(await exited).toMatchObject({ code: 4, stdout: expect.stringContaining('headphones') });
  expect(await json('show', 't')).toMatchObject({ status: 'waiting', decisions: [] });
});

test('the printed command leaves out an address that may hold a key', async () => {
  enterProject();
  const { url } = await chatServer(
    callOf('get_order', { orderId: 'A1' }),
    callOf('refund', { orderId: 'A1', amount: 5 }),
  );
  const { code, stderr } = await agentchart('demo', 'support', '--base-url', `${url}/@hunter2`, '--model', 'local');
  expect({ code, stderr }).toEqual({ code: 4, stderr: expect.stringContaining('--base-url "$BASE_URL"') });
  expect(stderr).not.toContain('hunter2');
});

test('a quoted word reaches the command as it was, and shown JSON keeps its value', async () => {
  const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' }));
  const words = (await fc.sample(text, { seed: 1, numRuns: 200 })).filter((word) => !word.includes('\0'));
  const printed = execFileSync('bash', ['-c', `printf '%s\\0' ${words.map(quote).join(' ')}`], { encoding: 'utf8' });
  expect(printed.split('\0').slice(0, -1)).toEqual(words);
  expect(JSON.parse(visibleJson(words, 2))).toEqual(words);
  expect(visibleJson(words)).not.toMatch(/\p{C}/u);
});
