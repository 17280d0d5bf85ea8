import { check, play } from 'agentchart/testing';
import { expect, test, vi } from 'vitest';
import { anyTool, call, calling, DONE, scripted, statusesIn } from '../support/agents.ts';
import { askingFor, firstId } from '../support/shop.ts';

test('a toolset can change in mid-run, and offer only some of its tools', async () => {
  let tools = { grow: anyTool(() => (tools = { ...tools, shown: anyTool(vi.fn()), hidden: anyTool(vi.fn()) })) };
  const toolsets = [{ list: async () => tools, offer: () => ['grow', 'shown'] }];
  const { agent, requests } = scripted([calling(call('grow')), calling(call('hidden')), DONE], { toolsets });
  expect(statusesIn(await agent.run('Go'))).toEqual(['ok', 'ok']);
  expect(requests.map((request) => request.tools.map(({ name }) => name).join())).toEqual([
    'grow',
    'grow,shown',
    'grow,shown',
  ]);
  expect(requests[2].tools).toBe(requests[1].tools);
});

test.each([true, false])(
  'a tool that changed after its approval needs a new one (still asks: %s)',
  async (approval) => {
    const run = vi.fn();
    let tools = { pay: anyTool(run, { approval: true, version: '1' }) };
    const thread = scripted(askingFor(call('pay')), { toolsets: [{ list: () => tools }] }).agent.thread('t');
    const first = await thread.send('Pay');
    tools = { pay: anyTool(run, { effect: 'write', approval, version: '2' }) };
    const second = await thread.approve(firstId(first));
    expect([second.status, run.mock.calls.length]).toEqual(['waiting', 0]);
    expect(statusesIn(await thread.approve(firstId(second)))).toEqual(['ok']);
  },
);

test('a clash of names fails the run by name', async () => {
  const tools = { pay: anyTool(vi.fn()) };
  const { error } = await scripted([], { tools, toolsets: [{ list: () => tools }] }).agent.run('Go');
  expect(error).toEqual({ code: 'tools', message: 'Two tools are named "pay".' });
});

test("check and play know a toolset's tools, and run none", async () => {
  const run = vi.fn();
  const tools = { pay: anyTool(run, { approval: true, version: '1' }) };
  const { agent } = scripted([], { toolsets: [{ list: () => tools }] });
  const { violations } = await check(agent, {
    calls: { pay: [{}] },
    bounds: { calls: 1 },
    invariants: [({ calls }) => calls.length === 0],
  });
  expect((await play(agent, violations[0].script)).calls).toMatchObject([{ tool: 'pay' }]);
  expect(run).not.toHaveBeenCalled();
});
