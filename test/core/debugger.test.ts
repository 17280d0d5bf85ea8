import { setTimeout as sleep } from 'node:timers/promises';
import { Debugger } from 'agentchart';
import { expect, test, vi } from 'vitest';
import { createActor, toPromise } from 'xstate';
import { anyTool, call, calling, DONE, gate, never, scripted, statusesIn } from '../support/agents.ts';
import { shop } from '../support/shop.ts';

const paying = (options) => shop({ refund: { approval: false }, ...options });

test('each step starts one effect, and nothing starts before it', async () => {
  const { agent, requests, ledger } = paying();
  using debug = new Debugger(agent, { paused: true });
  const running = agent.run('Refund');
  const seen = [];
  for (let stop = await debug.stopped(); stop; stop = await debug.step())
    seen.push([stop.state, requests.length, ledger.length]);
  expect(seen).toEqual([
    ['think', 0, 0],
    ['validate', 1, 0],
    ['execute', 1, 0],
    ['observe', 1, 1],
    ['think', 1, 1],
    ['validate', 2, 1],
  ]);
  expect((await running).status).toBe('done');
});

test.each([
  [{ state: 'observe' }, 'observe'],
  [{ tool: 'refund' }, 'execute'],
  [({ context }) => context.spent.steps === 2, 'validate'],
])('a bare machine stops at the breakpoint %j', async (breakpoint, state) => {
  const { agent } = paying();
  using debug = new Debugger(agent, { breakpoints: [breakpoint] });
  const actor = createActor(agent.machine, { input: { prompt: 'Refund' } }).start();
  expect([(await debug.stopped()).state, actor.getSnapshot().value, debug.isPaused]).toEqual([state, state, true]);
  expect(await debug.continue()).toBeUndefined();
  expect((await toPromise(actor)).status).toBe('done');
});

test('no limit runs down in a pause, and each runs on after it', async () => {
  const slow = gate();
  const tools = { slow: anyTool(slow.wait, { timeoutMs: 100 }), stuck: anyTool(never, { timeoutMs: 5 }) };
  const { agent } = scripted([calling(call('slow'), call('stuck')), DONE], { tools, limits: { timeoutMs: 1000 } });
  using debug = new Debugger(agent);
  const running = agent.run('Go');
  await slow.entered;
  debug.pause();
  await sleep(1100);
  slow.open('ok');
  await debug.stopped();
  await debug.continue();
  const result = await running;
  expect([result.status, statusesIn(result)]).toEqual(['done', ['ok', 'unknown']]);
});

test('a cancel ends a held run, and its held write never starts', async () => {
  const { agent, ledger } = paying();
  using debug = new Debugger(agent, { breakpoints: [{ tool: 'refund' }] });
  const running = agent.thread('t').send('Refund');
  await debug.stopped();
  await agent.thread('t').cancel();
  expect([statusesIn(await running), ledger, debug.stop]).toEqual([['skipped'], [], undefined]);
});

test('a debugger can keep to one thread, and lets go when it is detached', async () => {
  const { agent } = paying();
  const debug = new Debugger(agent, { paused: true, threadId: 'held' });
  const held = agent.thread('held').send('Refund');
  expect((await agent.thread('free').send('Refund')).status).toBe('done');
  expect(debug.stop.threadId).toBe('held');
  debug.detach();
  expect((await held).status).toBe('done');
});

test("a watcher hears a copy's runs too, until it is removed", async () => {
  const { agent } = paying();
  const onEnd = vi.fn();
  const unwatch = agent.watch(() => ({ onEnd }));
  await agent.with({ instructions: 'Other' }).run('Refund');
  unwatch();
  await agent.run('Refund');
  expect(onEnd.mock.calls).toMatchObject([[{ status: 'done' }]]);
});
