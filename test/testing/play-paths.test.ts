// The search works on a model of the effects. Playing its paths shows that the running agent agrees with that model.
import { expect, test } from 'vitest';
import { z } from 'zod';
import { atMost, createAgent, enforce, onlyAfter, tool } from '../../src/index.ts';
import { paths, play, scriptedModel } from '../../src/testing/index.ts';

const stub = (options = {}) => tool({ description: '', input: z.object({ id: z.string() }), run() {}, ...options });
const read = stub({ effect: 'read' });
const key = ({ id }) => id;

test.each(
  Object.entries({
    'reads with retries': { tools: { find: stub({ effect: 'read', retries: 1 }) } },
    'an unmarked tool': { tools: { note: stub() } },
    'an idempotent tool': { tools: { put: stub({ effect: 'idempotent', retries: 1, key }) } },
    approval: { tools: { find: read, pay: stub({ approval: true }) } },
    'a key and reconcile': { tools: { pay: stub({ key, reconcile() {} }) } },
    'approval and reconcile': { tools: { pay: stub({ approval: true, reconcile() {} }) } },
    'parallel writes': { tools: { find: read, pay: stub({ effect: 'write', parallel: true }) } },
    'parallel writes with a key': { tools: { pay: stub({ key, parallel: true }) } },
    'a policy that reads the calls': {
      tools: { find: read, pay: stub({ effect: 'write' }) },
      policy: enforce(onlyAfter('pay', 'find'), atMost(1, 'pay')),
    },
    'limits and a fallback': {
      model: [scriptedModel([]), scriptedModel([])],
      tools: { find: read },
      limits: { maxSteps: 2, maxToolCalls: 1 },
      wrapUp: true,
    },
  }),
)('with %s, every path plays as the search said', async (_, options) => {
  const agent = createAgent({ model: scriptedModel([]), ...options });
  const calls = Object.fromEntries(Object.keys(options.tools).map((name) => [name, [{ id: 'A' }]]));
  const found = await paths(agent, { calls });
  expect(found.length).toBeGreaterThan(10);
  const outline = (past) =>
    past.map(({ tool, args, status, result, approval }) => [tool, args, status, status === 'ok' && result, !!approval]);
  for (const { title, script, calls, status } of found) {
    const played = await play(agent, script);
    expect([outline(played.calls), played.result?.status, played.stoppedAt], title).toEqual([
      outline(calls),
      status,
      undefined,
    ]);
  }
});
