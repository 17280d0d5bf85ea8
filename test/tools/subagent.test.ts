import { createAgent } from 'agentchart';
import { subagent } from 'agentchart/subagent';
import { expect, test, vi } from 'vitest';
import { subThreadId } from '../../src/sub-threads.ts';
import { anyTool, call, calling, callsIn, DONE, gate, scripted, statusesIn, textsIn } from '../support/agents.ts';
import { agentchart, enterProject, LIBRARY } from '../support/cli.ts';
import { askingFor, firstId, REFUND, shop } from '../support/shop.ts';

const DELEGATE = call('delegate', { task: 'Refund A1' });
const parentOf = (child, options) =>
  scripted(askingFor(DELEGATE), { tools: { delegate: subagent(child, { description: 'Helps.' }) }, ...options }).agent;
const everyThread = (agent) => agent.threads({ subThreads: true });

test("a child's approval surfaces in the parent, and its write runs with the requester's context", async () => {
  const { agent: child, ledger } = shop();
  const parent = parentOf(child);
  const thread = parent.thread('t', { context: 'customer' });
  const waiting = await thread.send('Help');
  expect(waiting.pending).toMatchObject([{ kind: 'approval', tool: 'refund', args: REFUND.args }]);
  expect(await parent.threads()).toMatchObject([{ id: 't' }]);

  const own = parent.thread(subThreadId('t', callsIn(waiting)[0].ref));
  expect((await own.approve(firstId(await own.read()))).error.code).toBe('forbidden');
  expect(textsIn(await thread.approve(firstId(waiting), { by: 'manager', args: { id: 'A1', amount: 3 } }))).toEqual([
    'done',
  ]);
  expect(ledger).toEqual([{ id: 'A1', amount: 3, context: 'customer' }]);
  expect(callsIn(await own.read())[0].approval.by).toBe('manager');
  await thread.delete();
  expect(await everyThread(parent)).toEqual([]);
});

test("a new message withdraws the child's request, tells what it had written, and leaves no doubt", async () => {
  const script = ({ messages }) => calling(messages.length === 1 ? call('mail') : REFUND);
  const parent = parentOf(shop({ script, tools: { mail: anyTool(() => 'Sent.') } }).agent);
  await parent.thread('t').send('Help');
  const again = await parent.thread('t').send('Start over');
  expect(textsIn(again)[0]).toMatch(/Stopped halfway.*mail \{\}: ok/s);
  expect([again.unknown, again.pending[0].kind]).toEqual([[], 'approval']);
  expect((await everyThread(parent)).map(({ status }) => status).sort()).toEqual(['stopped', 'waiting', 'waiting']);
});

test("a child's use counts once against the parent's budget, and stops the child too", async () => {
  const usage = { inputTokens: 10 };
  const { agent: child, requests } = shop({ script: () => ({ ...calling(REFUND), usage }) });
  const thread = parentOf(child, { limits: { maxTokens: 25 } }).thread('t');
  let result = await thread.send('Help');
  while (result.status === 'waiting') result = await thread.approve(firstId(result));
  expect([result.reason, result.usage.inputTokens, requests.length]).toEqual(['budget', 30, 3]);
});

test('a cancel reaches the child, which then says that it wrote nothing', async () => {
  const thinking = gate();
  let signal: AbortSignal;
  const child = shop({
    script: (_, hooks) => {
      signal = hooks.signal;
      return thinking.wait();
    },
  }).agent;
  const thread = parentOf(child).thread('t');
  const running = thread.send('Help');
  await thinking.entered;
  await thread.cancel();
  expect([(await running).reason, signal.aborted]).toEqual(['cancelled', true]);
  await vi.waitFor(async () => expect(textsIn(await thread.read())[0]).toContain('It made no write.'));
  expect((await thread.read()).unknown).toEqual([]);
});

test('a child that answers with a write in doubt leaves the parent in doubt', async () => {
  const run = () => Promise.reject(new Error('Lost.'));
  const result = await parentOf(shop({ refund: { approval: false, effect: 'write', run } }).agent).run('Help');
  expect([statusesIn(result), result.unknown.length]).toEqual([['unknown'], 1]);
});

test('depth is limited, watchers see every level, and a finished run leaves nothing behind', async () => {
  const tools = {};
  const { model } = scripted(askingFor(DELEGATE)).agent.options;
  const agent = createAgent({ model, toolsets: [{ list: () => tools }] });
  tools.delegate = subagent(agent, { description: 'Itself.', maxDepth: 2 });
  const results = [];
  agent.watch(() => ({ onEnd: (result) => results.push(textsIn(result)[0]) }));
  await agent.run('Help');
  expect(results).toEqual([expect.stringContaining('only 2 deep'), DONE.text, DONE.text]);
  expect(await everyThread(agent)).toEqual([]);
});

test('agent.yaml hands a child the named tools, with their approvals', async () => {
  const agent = `${LIBRARY}
    const run = () => 'ran';
    export default createAgent({
      tools: { pay: tool({ description: 'Pays.', input: {}, run }), other: tool({ description: 'Other.', input: {}, run }) },
      model: scriptedModel(({ instructions, tools, messages }) => {
        const result = messages.at(-1).calls?.[0].result.text;
        if (result) return { text: result + ' ' + tools.map(({ name }) => name) };
        return { calls: [instructions ? { name: 'pay', args: {} } : { name: 'clerk', args: { task: 'Pay' } }] };
      }),
    });`;
  const config = (tools) =>
    `tools: { pay: { approval: true } }\nagents:\n  clerk: { description: Pays., instructions: Pay., tools: [${tools}] }`;
  enterProject({ 'agent.ts': agent, 'a.yaml': config('pay'), 'wrong.yaml': config('pai') });
  const flags = ['-a', './agent.ts', '-c', 'a.yaml'];
  const { pending } = JSON.parse((await agentchart('run', ...flags, '-t', 't', '--json', 'Go')).stdout);
  expect(pending).toMatchObject([{ tool: 'pay' }]);
  expect((await agentchart('approve', 't', pending[0].id, ...flags)).stdout).toBe('ran pay pay,other,clerk\n');
  expect(await agentchart('run', '-a', './agent.ts', '-c', 'wrong.yaml', 'Go')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('unknown tool "pai"'),
  });
});

test('a child runs for an owner who has no context', async () => {
  const thread = parentOf(shop().agent).thread('t', { owner: 'ann' });
  expect((await thread.send('Help')).pending).toMatchObject([{ tool: 'refund' }]);
});
