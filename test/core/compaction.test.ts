import { atMost, enforce, ModelError } from 'agentchart';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { assertSendable } from '../machines/expected.ts';
import { anyTool, call, calling, callsIn, DONE, gate, scripted, statusesIn, textsIn } from '../support/agents.ts';

/** Another estimate than the agent's own: four bytes of the request's JSON to a token, less our own ids. */
const tokensIn = (request) =>
  Buffer.byteLength(JSON.stringify(request, (key, value) => (key === 'ref' ? undefined : value))) / 4;
const isSummary = ({ instructions }) => instructions?.startsWith('Summarise');

/** A scripted model that makes `steps` calls, and refuses a request past `window` as a provider would. */
function worker({
  steps,
  window,
  next = (n) => call(n % 5 ? 'look' : 'put', { n }),
  size = 600,
  summary = () => ({ text: 'So far, so good.' }),
  ...options
}) {
  const seen = { steps: 0, refused: 0 };
  const script = (request) => {
    assertSendable(request.messages);
    if (tokensIn(request) > window && ++seen.refused) throw new ModelError('contextFull', 'Too long.');
    if (isSummary(request)) return summary(request);
    return seen.steps < steps ? calling(next(seen.steps++)) : DONE;
  };
  const result = ({ n }) => `${n} ${'长x'.repeat(size / 2)}`;
  const tools = {
    look: anyTool(result, { effect: 'read' }),
    put: anyTool(result, { effect: 'write' }),
    ...options.tools,
  };
  return { seen, ...scripted(script, { ...options, tools, limits: { maxSteps: 9999, ...options.limits } }) };
}

test('2,000 steps stay inside 8,000 tokens, with the task and the fact of every write', async () => {
  const { agent, requests, seen } = worker({ steps: 2000, window: 8000, limits: { contextWindow: 8000 } });
  const onText = vi.fn();
  const result = await agent.thread('t').send('The task.', { onText });
  expect([result.status, seen.refused, onText.mock.calls]).toEqual(['done', 0, [['done']]]);
  expect(
    requests.filter((request) => !isSummary(request)).every(({ messages }) => messages[0].content === 'The task.'),
  ).toBe(true);

  const last = requests.at(-1);
  const note = last.messages[1].content;
  const told = Number(/(\d+) earlier calls of put: ok/.exec(note)[1]) + note.match(/^put /gm).length;
  expect(told + callsIn(last).filter(({ name }) => name === 'put').length).toBe(400);
  expect(textsIn(await agent.thread('t').read()).filter((text) => text.length > 600)).toHaveLength(2000);
});

test('old results are dropped before anything is summarised, and the state shows', async () => {
  const { agent, requests } = worker({ steps: 6, size: 3000, window: 8000, limits: { contextWindow: 8000 } });
  const events = await Array.fromAsync(agent.stream('Go'));
  expect(
    events
      .map(({ state }) => state)
      .filter(Boolean)
      .join(),
  ).toContain('observe,compact,think');
  expect(requests.filter(isSummary)).toEqual([]);
  expect(textsIn(requests.at(-1))[0]).toContain(`The call's ref is ${callsIn(events.at(-1).result)[0].ref}`);
});

test('a provider that says that it is full is believed from then on', async () => {
  const { agent, seen } = worker({ steps: 200, window: 8000 });
  expect([(await agent.run('Go')).status, seen.refused]).toEqual(['done', 1]);
});

test.each([
  ['nothing can be dropped', { steps: 0, window: 1 }],
  [
    'the summary itself is refused',
    { steps: 99, size: 40, window: 900, summary: () => Promise.reject(new ModelError('contextFull', 'No.')) },
  ],
])('the run fails, and does not loop, when %s', async (_, options) => {
  expect((await worker(options).agent.run('Go')).error.code).toBe('contextFull');
});

test("a long chat keeps the user's first and latest words, and a new process goes on from its summary", async () => {
  const { agent, requests, seen } = worker({ steps: 0, window: 2000, limits: { contextWindow: 2000 } });
  for (let n = 0; n < 80; n++)
    await agent
      .with({})
      .thread('t')
      .send(`Rule ${n}: ${'x'.repeat(100)}`);
  const sent = JSON.stringify(requests.at(-1));
  expect([seen.refused, sent.includes('Rule 0:'), sent.includes('Rule 70:'), sent.includes('So far')]).toEqual([
    0,
    true,
    true,
    true,
  ]);
  expect(requests.filter(isSummary).length).toBeLessThan(20);
});

test('an unknown write stays in view, a late result replaces it, and a policy still counts it', async () => {
  const late = gate();
  const tools = { pay: anyTool(late.wait, { effect: 'write', timeoutMs: 1 }) };
  const next = (n) => call(n % 99 ? 'look' : 'pay', { n });
  const { agent, requests } = worker({
    steps: 100,
    window: 4000,
    next,
    tools,
    policy: enforce(atMost(1, 'pay')),
    limits: { contextWindow: 4000 },
  });
  const thread = agent.thread('t');
  expect(statusesIn(await thread.send('Go')).at(-1)).toBe('denied');
  expect(requests.at(-1).messages[1].content).toContain('pay {"n":0}: unknown');
  late.open('Paid.');
  await vi.waitFor(async () => expect((await thread.read()).unknown).toEqual([]));
  await thread.send('And now?');
  expect(requests.at(-1).messages[1].content).toContain('pay {"n":0}: ok');
});

test('whatever the sizes of results, arguments and summaries, no request is too long', async () => {
  const sizes = fc.array(fc.oneof(fc.nat(200), fc.nat(30_000)), { minLength: 1 });
  const property = fc.asyncProperty(
    fc.integer({ min: 2000, max: 9000 }),
    sizes,
    fc.nat(30_000),
    async (window, args, size) => {
      const next = (n) => call(n % 2 ? 'look' : 'put', { n, text: 'y'.repeat(args[n % args.length]) });
      const summary = () => ({ text: 'z'.repeat(size + 1) });
      const { agent, seen } = worker({ steps: 40, window, size, next, summary, limits: { contextWindow: window } });
      expect([(await agent.run('Go')).status, seen.refused]).toEqual(['done', 0]);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 25 });
});
