import { expect, test } from 'vitest';
import { answered, ask, call, modelAt, offline, said, serve, user } from './server.ts';

const start = (index, content_block) => ({ type: 'content_block_start', index, content_block });
const delta = (index, delta) => ({ type: 'content_block_delta', index, delta });

async function sent(request, options) {
  const { model, requests } = offline('anthropic', 'http://a.test/v1', options);
  await ask(model, request);
  return requests[0];
}

test("thinking and the server's own blocks go back in order, without what would be refused", async () => {
  const look = { type: 'tool_use', id: 'a', name: 'look', input: { q: 1 } };
  const search = { type: 'server_tool_use', id: 's', name: 'web_search', input: {} };
  const { url, requests } = await serve([
    {
      type: 'message_start',
      message: { usage: { input_tokens: 1, cache_read_input_tokens: 20, cache_creation_input_tokens: 300 } },
    },
    start(0, { type: 'thinking', thinking: '', signature: '' }),
    delta(0, { type: 'thinking_delta', thinking: 'Hm' }),
    delta(0, { type: 'signature_delta', signature: 'sig' }),
    start(1, { type: 'text', text: '\n' }),
    start(2, search),
    delta(2, { type: 'input_json_delta', partial_json: '{"query":"x"}' }),
    start(3, { type: 'redacted_thinking', data: 'r' }),
    start(4, { type: 'thinking', thinking: 'unsigned' }),
    start(5, { type: 'text', text: 'Looking' }),
    start(6, look),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { input_tokens: null, output_tokens: 7 } },
  ]);
  const model = modelAt('anthropic', url);
  const reply = await ask(model);
  expect(reply.calls).toEqual([{ id: 'a', name: 'look', args: '{"q":1}' }]);
  expect(reply.usage).toMatchObject({ inputTokens: 321, cachedTokens: 20, cacheWriteTokens: 300, outputTokens: 7 });
  await ask(model, { messages: [user('hi'), answered(reply)] });
  expect(requests[1].body.messages[1].content).toEqual([
    { type: 'thinking', thinking: 'Hm', signature: 'sig' },
    { ...search, input: { query: 'x' } },
    { type: 'redacted_thinking', data: 'r' },
    { type: 'text', text: 'Looking' },
    look,
  ]);
});

test.each([
  ['max_tokens', { stop: 'length' }],
  ['model_context_window_exceeded', { stop: 'length' }],
  ['pause_turn', { stop: 'paused' }],
  ['server_timeout', { code: 'server', retryable: true }],
  ['refusal', { code: 'refused', retryable: false }],
  ['schema_enforcement_failed', { code: 'badReply', retryable: true }],
])('%s gives %j', async (stop_reason, expected) => {
  const { url } = await serve({ content: [{ type: 'text', text: 'a' }], stop_reason });
  expect(await ask(modelAt('anthropic', url)).catch((error) => error)).toMatchObject(expected);
});

test("other providers' ids become valid and unique, and stay paired", async () => {
  const turns = [['look:0', 'call00000'], ['a'], ['a']].map((ids) =>
    said(
      '',
      ids.map((id) => call(id)),
    ),
  );
  const blocks = (await sent({ messages: [user('hi'), ...turns] })).body.messages.flatMap(({ content }) => content);
  const ids = blocks.flatMap(({ id }) => id ?? []);
  expect(new Set(ids.filter((id) => /^[\w-]+$/.test(id))).size).toBe(4);
  expect(blocks.flatMap((block) => block.tool_use_id ?? [])).toEqual(ids);
});

test('nothing blank is sent, failures are flagged, and a paused turn ends without white space', async () => {
  const images = [{ type: 'image', url: 'data:image/png;base64,AA' }];
  const calls = [call('a', { text: ' ' }), call('b', { status: 'skipped' }), call('c', { text: '', images })];
  const { body } = await sent({ messages: [user(' '), said(' '), said('\n', calls), said('Still going. ')] });
  expect(body.messages.map(({ content }) => content)).toEqual([
    [{ type: 'text', text: '(empty)' }],
    calls.map(({ id }) => expect.objectContaining({ id })),
    [
      { type: 'tool_result', tool_use_id: 'a' },
      { type: 'tool_result', tool_use_id: 'b', content: [{ type: 'text', text: 'found' }], is_error: true },
      {
        type: 'tool_result',
        tool_use_id: 'c',
        content: [{ type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AA' } }],
      },
    ],
    [{ type: 'text', text: 'Still going.' }],
  ]);
});

test('prompts are cached by default, and a thinking budget fits under the output limit', async () => {
  const cache_control = { type: 'ephemeral' };
  const request = await sent(
    { instructions: 'Be brief.' },
    { providerOptions: { thinking: { budget_tokens: 20_000 } } },
  );
  expect(request).toMatchObject({
    url: 'http://a.test/v1/messages',
    headers: { 'anthropic-version': '2023-06-01' },
    body: { cache_control, system: [{ cache_control }], max_tokens: 36_384 },
  });
  const uncached = await sent({ instructions: 'Be brief.' }, { providerOptions: { cache_control: undefined } });
  expect(JSON.stringify(uncached.body)).not.toContain('cache_control');
});

test("the server's own compaction is paid for", async () => {
  const iterations = ['compaction', 'message'].map((type) => ({ type, input_tokens: 10, output_tokens: 2 }));
  const { url } = await serve({ content: [], usage: { input_tokens: 10, output_tokens: 2, iterations } });
  expect((await ask(modelAt('anthropic', url))).usage).toMatchObject({ inputTokens: 20, outputTokens: 4 });
});
