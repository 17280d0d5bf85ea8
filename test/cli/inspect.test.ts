import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { expect, test, vi } from 'vitest';
import { agentchart, enterProject, LIBRARY, spawnAgentchart } from '../support/cli.ts';

// The page's own tests build it. These need only what is put into it.
vi.mock('../../src/inspector/page-file.ts', () => ({ pageHtml: async (saved) => JSON.stringify(saved) }));

const AGENT = `${LIBRARY}
import { writeFileSync } from 'node:fs';
const ran = () => writeFileSync('ran', '');
const pay = tool({ description: '', input: { type: 'object' }, approval: true, run: ran });
export default createAgent({ model: scriptedModel(() => ({ calls: [{ name: 'pay', args: {} }] })), tools: { pay } });
export const checks = {
  calls: { pay: [{}] },
  contexts: [{ token: 'hush' }],
  bounds: { perStep: 1, calls: 1 },
  invariants: [function neverPays({ calls }) { return calls.length === 0; }],
};`;

/** Starts the command, and talks to it as its page would. */
async function serving(...args) {
  const process = spawnAgentchart(...args);
  let said = '';
  process.child.stderr.on('data', (text) => (said += text));
  await process.traced('Ctrl-C ends');
  const { origin, hash } = new URL(said.match(/http\S+/)[0]);
  const { token, thread } = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  const headers = { authorization: `Bearer ${token}` };
  return {
    said,
    thread,
    send: (command) =>
      fetch(`${origin}/api/command`, { method: 'POST', headers, body: JSON.stringify({ thread, ...command }) }),
    async update(isWanted, onOpen?) {
      const { body } = await fetch(`${origin}/api/updates?thread=${thread}`, { headers });
      await onOpen?.();
      for await (const { data } of body
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())) {
        if (isWanted(JSON.parse(data))) return JSON.parse(data);
      }
    },
    /** A command fails at once, or later in an update. */
    async refusal(command) {
      const { promise, resolve } = Promise.withResolvers();
      const send = async () => {
        const response = await this.send(command);
        if (!response.ok) resolve(response.json());
      };
      this.update(({ type }) => type === 'problem', send).then(resolve, resolve);
      return (await promise).message;
    },
    interrupt: () => process.child.kill('SIGINT') && process.exited,
  };
}

const waitingThread = async () =>
  JSON.parse((await agentchart('run', 'Pay', '-a', './agent.ts', '-t', 't', '--json')).stdout).pending[0].id;
const statusOf = async (id) => JSON.parse((await agentchart('show', id, '--json')).stdout).status;

test('a demo starts paused, says that it is scripted, ends at Ctrl-C and leaves no file', async () => {
  enterProject();
  const page = await serving('inspect');
  expect(page.said).toContain('The model is scripted');
  const { debugging } = await page.update(({ debugging }) => debugging?.stop);
  expect(debugging.stop).toMatchObject({ threadId: page.thread, state: 'think' });
  expect([(await page.interrupt()).code, readdirSync('.')]).toEqual([0, ['node_modules']]);
});

test('Ctrl-C does not let a held write run', async () => {
  enterProject({ 'agent.ts': AGENT });
  const id = await waitingThread();
  const page = await serving('inspect', '-a', './agent.ts', '-t', 't', '--break', 'pay');
  await page.send({ type: 'approve', id });
  await page.update(({ debugging }) => debugging?.stop?.call);
  await page.interrupt();
  expect([existsSync('ran'), await statusOf('t')]).toEqual([false, 'stopped']);
});

test('without its agent a thread is shown and exported, and a button cannot use up its approval', async () => {
  enterProject({ 'agent.ts': AGENT });
  const id = await waitingThread();
  const page = await serving('inspect', '--thread', 't');
  expect(await page.refusal({ type: 'approve', id })).toContain('Give the --agent');
  expect(await statusOf('t')).toBe('waiting');
  expect((await agentchart('inspect', '-t', 't', '--export', 't.html')).code).toBe(0);
  expect(readFileSync('t.html', 'utf8')).toContain('"Pay"');
});

test('a trace from check is shown without its context, and nothing runs whatever is pressed', async () => {
  enterProject({ 'agent.ts': AGENT });
  writeFileSync('trace.json', `\ufeff${(await agentchart('check', '-a', './agent.ts', '--json')).stdout}`);
  await agentchart('inspect', '-a', './agent.ts', '--trace', 'trace.json', '--export', 'trace.html');
  expect(readFileSync('trace.html', 'utf8')).toMatch(/neverPays.*call\.answered/);
  expect(readFileSync('trace.html', 'utf8')).not.toContain('hush');

  const page = await serving('check', '-a', './agent.ts', '--inspect');
  for (const command of [
    { type: 'fork', at: 1 },
    { type: 'send', text: 'Pay' },
  ])
    expect(await page.refusal(command)).toContain('can only be looked at');
  expect([(await page.interrupt()).code, existsSync('ran'), existsSync('agentchart.db')]).toEqual([1, false, false]);
});

test('--stately says first whose page is shown the run', async () => {
  enterProject();
  expect((await serving('inspect', '--stately')).said).toMatch(/^The run's content .* a page from stately\.ai/);
});

test.each([
  ['inspect nope', 'There is no demo "nope"'],
  ['inspect --thread t', 'There is no thread "t"'],
  ['inspect --store none.db', 'There is no store at none.db'],
  ['inspect --port 70000', 'Give a port'],
  ['inspect --export agent.ts', 'ends in .html'],
  ['inspect -a agent.ts --export a.html', 'Name it with --thread'],
  ['inspect --trace bad.json', 'needs the --agent'],
  ['inspect --trace bad.json -a agent.ts', 'see violations[0].invariant'],
  ['inspect --trace agent.ts -a agent.ts', 'is not a report'],
  ['inspect --stately-url javascript:1', 'must begin with https://'],
  ['demo --step', 'there is no terminal'],
  [
    'chat -a agent.ts --break finish',
    'Choose from: think, validate, execute, approve, reconcile, observe, compact, error, pay.',
  ],
])('%s is refused', async (line, message) => {
  enterProject({ 'agent.ts': AGENT, 'bad.json': '{"violations":[{}]}' });
  expect(await agentchart(...line.split(' '))).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
