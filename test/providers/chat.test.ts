import { expect, test } from 'vitest';
import { answered, ask, call, chunk, DONE, modelAt, offline, said, serve, spec, user, WIRE } from './server.ts';

const part = (index, id, name, args) => chunk({ tool_calls: [{ index, id, function: { name, arguments: args } }] });
const _ = undefined;
const [ONE, TWO] = ['{"q":1}', '{"q":2}'];
const read = async (reply, hooks) =>
  ask(modelAt('chat', (await serve(reply)).url), { tools: [spec('look'), spec('save')] }, hooks);

test.each([
  [
    'repeat the id and name',
    [
      [0, 'a', 'look', '{"q"'],
      [0, 'a', 'look', ':1}'],
    ],
    [ONE],
  ],
  [
    'send the name in pieces',
    [
      [0, 'a', 'lo', ''],
      [0, _, 'ok', ONE],
    ],
    [ONE],
  ],
  [
    'send the name last',
    [
      [0, 'a', _, ONE],
      [0, _, 'look', _],
    ],
    [ONE],
  ],
  [
    'change the id in each delta',
    [
      [0, 'a', 'look', '{"q"'],
      [0, 'b', 'look', ':1'],
      [0, 'c', '', '}'],
    ],
    [ONE],
  ],
  [
    'count deltas as indexes',
    [
      [0, 'a', 'look', ''],
      [1, _, _, '{"q"'],
      [2, _, _, ':1}'],
    ],
    [ONE],
  ],
  [
    'open with {}',
    [
      [0, 'a', 'look', '{}'],
      [0, _, _, '{"q"'],
      [0, _, _, ':1}'],
    ],
    [ONE],
  ],
  [
    'repeat the arguments',
    [
      [0, 'a', 'look', '{"q"'],
      [0, _, _, ':1}'],
      [0, 'a', 'look', ONE],
    ],
    [ONE],
  ],
  [
    'restate the arguments so far',
    [
      [0, 'a', 'look', '{"q'],
      [0, _, _, ONE],
    ],
    [ONE],
  ],
  [
    'nest a key in itself',
    [
      [0, 'a', 'look', '{"q":'],
      [0, _, _, ONE],
      [0, _, _, '}'],
    ],
    [`{"q":${ONE}}`],
  ],
  ['send an object', [[0, 'a', 'look', { q: 1 }]], [ONE]],
  [
    'send an empty call',
    [
      [0, 'a', 'look', ONE],
      [1, '', '', ''],
    ],
    [ONE],
  ],
  [
    'omit indexes',
    [
      [_, 'a', 'look', '{"q"'],
      [_, _, _, ':1}'],
      [_, 'b', 'look', TWO],
    ],
    [ONE, TWO],
  ],
  [
    'use one index',
    [
      [0, 'a', 'look', ONE],
      [0, 'b', 'look', ''],
      [0, _, _, TWO],
    ],
    [ONE, TWO],
  ],
  [
    'use one index and no ids',
    [
      [0, '', 'look', ONE],
      [0, '', 'look', TWO],
    ],
    [ONE, TWO],
  ],
  [
    'use one id',
    [
      [0, 'a', 'look', ONE],
      [1, 'a', 'look', ONE],
    ],
    [ONE, ONE],
  ],
  [
    'interleave from 1',
    [
      [1, 'a', 'look', '{"q"'],
      [2, 'b', 'look', TWO],
      [1, _, _, ':1}'],
    ],
    [ONE, TWO],
  ],
])('calls are read from servers that %s', async (_title, deltas, expected) => {
  const early = [];
  const reply = await read([...deltas.map((delta) => part(...delta)), DONE], { onCall: (call) => early.push(call) });
  expect(reply.calls).toMatchObject(expected.map((args) => ({ name: 'look', args })));
  expect(early).toEqual(reply.calls);
});

test('a call that is cut off is not reported, and the reply says why', async () => {
  const early = [];
  const reply = await read([part(0, 'a', 'look', '{"q":"}'), chunk({}, 'length')], { onCall: (c) => early.push(c) });
  expect([reply.stop, early]).toEqual(['length', []]);
});

test.each([
  [chunk({ refusal: 'No.' }, 'stop'), 'refused'],
  [chunk({ content: 'a' }, 'content_filter'), 'refused'],
  [chunk({ content: 'a' }, 'error'), 'server'],
  [chunk({ content: 'a' }, 'insufficient_system_resource'), 'server'],
  [chunk({}, 'function_call_filter: MALFORMED_FUNCTION_CALL'), 'badReply'],
])('%j fails as %s, and still counts its tokens', async (event, code) => {
  const reply = read([event, { choices: [], usage: { prompt_tokens: 5 } }, DONE]);
  await expect(reply).rejects.toMatchObject({ code, usage: { inputTokens: 5 } });
});

test('a server that keeps the stream open after its last event has still replied', async () => {
  expect(await read((res) => res.write(`data: ${JSON.stringify(chunk({ content: 'a' }))}\n\n${DONE}`))).toMatchObject({
    text: 'a',
  });
});

test('usage includes cached and reasoning tokens, also those left out of the completion', async () => {
  const usage = { prompt_tokens: 30, completion_tokens: 10, total_tokens: 100, prompt_cache_hit_tokens: 20 };
  const reply = await read({ ...WIRE.chat.whole('a'), usage });
  expect(reply.usage).toMatchObject({ inputTokens: 30, cachedTokens: 20, outputTokens: 70, reasoningTokens: 60 });
});

test('reasoning goes back whole to the model that made it, and to no other', async () => {
  const detail = (rest) => ({ type: 'reasoning.text', index: 0, ...rest });
  const extra_content = { google: { thought_signature: 'g' } };
  const { url, requests } = await serve([
    chunk({ reasoning_content: 'I ', reasoning_details: [detail({ text: 'I ' })] }),
    chunk({ reasoning_content: 'see', reasoning_details: [detail({ text: 'see' }), detail({ signature: 's' })] }),
    chunk({ tool_calls: [{ id: 'a', function: { name: 'look', arguments: ONE }, extra_content }] }, 'tool_calls'),
  ]);
  const model = modelAt('chat', url);
  const messages = [user('hi'), answered(await ask(model))];
  await ask(model, { messages });
  await ask(modelAt('chat', url, { id: 'other' }), { messages });
  expect(requests[1].body.messages[1]).toMatchObject({
    reasoning_content: 'I see',
    reasoning_details: [detail({ text: 'I see', signature: 's' })],
    tool_calls: [{ extra_content }],
  });
  expect(JSON.stringify(requests[2].body)).not.toMatch(/reasoning|signature/);
});

test('a long id goes back to its own server unchanged, and is replaced for another', async () => {
  const id = 'x'.repeat(50);
  const { url, requests } = await serve(WIRE.chat.whole('', [{ id, name: 'look', args: ONE }]));
  const messages = [user('hi'), answered(await ask(modelAt('chat', url)))];
  for (const name of ['m', 'mistral-large']) await ask(modelAt('chat', url, { id: name }), { messages });
  expect(requests.slice(1).map(({ body }) => body.messages[2].tool_call_id)).toEqual([id, 'call00000']);
});

test('failures are labelled, and images follow all of the results', async () => {
  const { model, requests } = offline('chat', 'http://a.test');
  const images = [{ type: 'image', url: 'data:image/png;base64,AA' }];
  await ask(model, { messages: [user('hi'), said('', [call('a', { images }), call('b', { status: 'denied' })])] });
  expect(requests[0].body.messages.slice(2)).toMatchObject([
    { role: 'tool', content: 'found' },
    { role: 'tool', content: 'Error: found' },
    { role: 'user', content: [{ type: 'text' }, { type: 'image_url', image_url: { url: images[0].url } }] },
  ]);
});

test.each([
  ['https://api.deepseek.com', '"max_tokens":9.*"reasoning_content":""'],
  ['https://generativelanguage.googleapis.com/v1beta/openai', 'skip_thought_signature_validator'],
  ['https://api.mistral.ai/v1', '"tool_call_id":"\\w{9}","content":"found"},{"role":"assistant"'],
])("another provider's history is made fit for %s", async (baseURL, pattern) => {
  const { model, requests } = offline('chat', baseURL, { maxOutputTokens: 9 });
  await ask(model, { messages: [user('hi'), said('', [call('toolu_1')]), user('go on')] });
  expect(JSON.stringify(requests[0].body)).toMatch(new RegExp(pattern));
});
