import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createAgent, enforce } from '../../src/index.ts';
import { check, play } from '../../src/testing/index.ts';
import { supportOptions } from '../../tools/demo/support/agent.ts';
import { checks, emptyLedger } from '../../tools/demo/support/checks.ts';
import { agentchart, enterProject, LIBRARY } from '../support/cli.ts';

const AGENT = `${LIBRARY}
const pay = tool({ description: '', input: { type: 'object' }, run() { throw new Error('Ran.'); } });
export default createAgent({ model: scriptedModel([]), tools: { pay } });
`;
const CHECKS = `export const checks = {
  calls: { pay: [{ to: '\\u001b[2J' }] },
  contexts: [{ token: 'hush' }],
  bounds: { perStep: 1 },
  invariants: [function paysOnce({ calls }) { return calls.length < 2; }],
};`;

function checkModule(source, ...flags) {
  enterProject({ 'agent.ts': source });
  return agentchart('check', '--agent', './agent.ts', ...flags);
}

test('the support demo passes with no key, and leaves no file', async () => {
  enterProject();
  const { code, stdout } = await agentchart('check', '--agent', 'demo:support', '--json');
  expect([code, readdirSync('.')]).toEqual([0, ['node_modules']]);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, neverRan: [], bounds: { calls: 3, perStep: 2, crashes: 1 } });
});

test('a violation is printed with a script that can be pasted, and without its context', async () => {
  const { code, stdout } = await checkModule(AGENT + CHECKS);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^Violated: paysOnce\n {2}1\. the model calls pay/);
  expect(stdout).not.toContain('\u001b');
  expect(stdout + (await agentchart('check', '-a', './agent.ts', '--json')).stdout).not.toContain('hush');
  const { default: agent, checks } = await import(`${process.cwd()}/agent.ts`);
  const pasted = new Function('play', 'agent', 'checks', `return ${stdout.match(/await (play.*\);)/s)[1]}`);
  expect(checks.invariants[0](await pasted(play, agent, checks))).toBe(false);
});

test("flags win over the module's bounds", async () => {
  const { code, stdout } = await checkModule(AGENT + CHECKS, '--calls', '1', '--crashes', '0');
  expect([code, stdout]).toEqual([0, expect.stringContaining('Bounds: 1 call, 1 in one step, 0 crashes.')]);
});

test('an unfinished search does not pass', async () => {
  const { code, stdout } = await checkModule(AGENT + CHECKS, '--max-states', '5');
  expect([code, stdout]).toEqual([3, expect.stringContaining('Unfinished: the search ran out of memory')]);
});

test.each([
  ['', 'export const checks = { calls: { "pay":'],
  ['export const checks = { calls: { pya: [{}] } };', 'no tool "pya". Choose from: pay'],
])('missing or wrong checks are explained: %s', async (source, message) => {
  expect(await checkModule(AGENT + source)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

const sound = createAgent(supportOptions(emptyLedger));
const { tools, policy } = sound.options;
const refundWith = (changes) => ({ tools: { ...tools, refund: { ...tools.refund, ...changes } } });
const [approved, lookedUp, once] = checks.invariants;
const lookup = (args) => ({ tool: 'get_order', args, status: 'ok' });

test.each([
  ['no approval above $50', approved, refundWith({ approval: ({ amount }) => amount <= 50 }), 5],
  ['a refund with no lookup', lookedUp, { policy: (call) => policy({ ...call, calls: [lookup(call.args)] }) }, 4],
  ['two refunds of one order', once, refundWith({ key: ({ orderId, amount }) => `${orderId}:${amount}` }), 11],
])('a fault planted in the support agent is caught, played and mended: %s', async (_, rule, fault, steps) => {
  const faulty = sound.with(fault);
  const { violations } = await check(faulty, { ...checks, contexts: checks.contexts.slice(0, 1) });
  expect(violations.map(({ invariant }) => invariant)).toEqual([rule.name]);
  const [{ trace, script }] = violations;
  expect(trace).toHaveLength(steps);
  expect(rule(await play(faulty, script))).toBe(false);
  expect(rule(await play(sound, script))).toBe(true);
  expect(rule(await play(faulty.with({ policy: enforce(rule) }), script))).toBe(true);
});
