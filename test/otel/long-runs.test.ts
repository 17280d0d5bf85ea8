import { createAgent, ModelError } from 'agentchart';
import { instrument } from 'agentchart/otel';
import { scriptedModel } from 'agentchart/testing';
import { expect, test, vi } from 'vitest';
import { anyTool, call, calling, DONE, scripted } from '../support/agents.ts';
import { firstId, shop } from '../support/shop.ts';
import { startSdk } from './sdk.ts';

const FIRST_CHUNK = 'gen_ai.response.time_to_first_chunk';

/** An agent whose scripted model reads something new in each of `steps` steps. */
function reader(steps, { size = 1, summary, ...limits } = {}) {
  let n = 0;
  const script = ({ instructions }) => (instructions ? summary : n < steps ? calling(call('look', { n: n++ })) : DONE);
  const look = anyTool(({ n }) => `${n}`.padEnd(size, ' x'), { effect: 'read' });
  return scripted((request) => ({ text: 'word '.repeat(size / 5), ...script(request) }), {
    tools: { look },
    limits: { maxSteps: 999, ...limits },
  }).agent;
}

test('a run of 100 steps loses no event to the limit of a span', async () => {
  const sdk = startSdk();
  await instrument(reader(100)).run('Go');
  expect(sdk.events('state')).toHaveLength(4 * 100 + 3);
  expect(sdk.spans().filter((span) => span.droppedEventsCount > 0)).toEqual([]);
  expect(new Set(sdk.paths().filter((path) => path.includes('events')))).toEqual(
    new Set(['invoke_agent > agentchart.events']),
  );
});

test('a compaction is counted, and its summary is a request with its own tokens', async () => {
  const sdk = startSdk();
  const summary = { text: 'So far, so good.', usage: { inputTokens: 70, outputTokens: 7 } };
  const events = [];
  const agent = instrument(reader(12, { size: 1000, contextWindow: 2000, summary }), { captureContent: true });
  await agent.run('Go', { onEvent: (event) => event.type === 'compacted' && events.push(event) });
  const summaries = sdk.spans('chat').filter(({ attributes }) => attributes['gen_ai.usage.output_tokens'] === 7);
  expect(summaries.length).toBeGreaterThan(0);
  expect(summaries).toHaveLength(events.filter(({ usage }) => usage.outputTokens > 0).length);
  expect(JSON.stringify(summaries[0].attributes['gen_ai.output.messages'])).toContain(summary.text);
  expect(await sdk.points('agentchart.compaction')).toEqual([[{}, events.length]]);
  expect(sdk.spans('chat').filter(({ attributes }) => attributes['error.type'])).toEqual([]);
});

test('a streamed reply has the time to its first chunk, and one that came whole has none', async () => {
  const sdk = startSdk();
  let now = 0;
  using _clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  const replying = (...pieces) => ({
    ...scriptedModel([]),
    async reply(_, { onText }) {
      for (const piece of pieces) {
        now += 250;
        onText(piece);
      }
      return { reasoning: 'Greet.', text: 'Hello' };
    },
  });
  for (const model of [replying('Hel', 'lo'), replying('Hello'), replying()]) {
    await instrument(createAgent({ model })).run('Hi');
  }
  expect(sdk.spans('chat').map(({ attributes }) => attributes[FIRST_CHUNK])).toEqual([0.25, undefined, undefined]);
  const { dataPoints } = await sdk.metric('gen_ai.client.inference.time_to_first_chunk');
  expect(dataPoints).toMatchObject([{ value: { count: 1, sum: 0.25 } }]);
});

test.each([
  ['approve', 'approved'],
  ['deny', 'denied'],
])('three who race to %s are counted once', async (decide, stage) => {
  const sdk = startSdk();
  const thread = instrument(shop().agent).thread('t');
  const id = firstId(await thread.send('Refund'));
  await Promise.all([1, 2, 3].map(() => thread[decide](id)));
  expect(sdk.spans('invoke_agent').length).toBeGreaterThan(2);
  const counts = (await sdk.points('agentchart.approval')).map(([labels, n]) => [
    labels['agentchart.approval.stage'],
    n,
  ]);
  expect(Object.fromEntries(counts)).toEqual({ requested: 1, [stage]: 1 });
});

test.each([
  ['anthropic.messages', 'anthropic'],
  ['google.generative-ai', 'gcp.gemini'],
  ['google.vertex.chat', 'gcp.vertex_ai'],
  ['amazon-bedrock', 'aws.bedrock'],
  ['our.gateway', 'our.gateway'],
])('the provider %s is reported as %s', async (provider, name) => {
  const sdk = startSdk();
  await instrument(createAgent({ model: { ...scriptedModel([DONE]), provider } })).run('Go');
  expect(sdk.spans('chat')[0].attributes['gen_ai.provider.name']).toBe(name);
});

test('the tokens of a failed request carry its error, and those of reasoning no modality', async () => {
  const sdk = startSdk();
  const usage = { inputTokens: 9, outputTokens: 5, reasoningTokens: 4 };
  await instrument(scripted([Object.assign(new ModelError('refused', 'No.'), { usage })]).agent).run('Go');
  expect(await sdk.points('gen_ai.client.inference.operation.input_tokens')).toMatchObject([
    [{ 'error.type': 'refused' }, 1],
  ]);
  const [[labels, count]] = await sdk.points('gen_ai.client.inference.usage.reasoning.output_tokens');
  expect([labels['gen_ai.token.modality'], count]).toEqual([undefined, 4]);
});
