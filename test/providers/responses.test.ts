import { expect, test } from 'vitest';
import { answered, ask, call, modelAt, offline, said, serve, spec, user } from './server.ts';

const reasoning = {
  type: 'reasoning',
  id: 'rs',
  summary: [{ type: 'summary_text', text: 'Hm' }],
  encrypted_content: 'e',
};
const message = {
  type: 'message',
  id: 'msg',
  phase: 'commentary',
  content: [{ type: 'output_text', text: 'Looking' }],
};
const look = { type: 'function_call', id: 'fc', call_id: 'a', name: 'look', arguments: '{"q":1}' };
const output = [reasoning, message, look];
const items = (stage, list) =>
  list.map((item, output_index) => ({ type: `response.output_item.${stage}`, output_index, item }));
const completed = (output) => ({ type: 'response.completed', response: { output } });

async function resent(reply, options) {
  const { url, requests } = await serve(reply);
  const model = modelAt('responses', url, options);
  await ask(model, { messages: [user('hi'), answered(await ask(model))] });
  return requests[1].body.input.slice(1);
}

test.each([
  ['whole', { status: 'completed', output }],
  ['only in the closing event', [completed(output)]],
  ['only as items', [...items('done', output), completed([])]],
  ['in part, then in full', [...items('added', [{ ...reasoning, encrypted_content: 'half' }]), completed(output)]],
  ['without the reasoning at first', [...items('done', [message, look]), completed(output)]],
  [
    'under changing ids',
    [
      ...items(
        'done',
        output.map((item) => ({ ...item, id: 'x' })),
      ),
      completed(output),
    ],
  ],
])('items that come %s go back in order', async (_title, reply) => {
  expect(await resent(reply)).toMatchObject([
    ...output,
    { type: 'function_call_output', call_id: 'a', output: 'found' },
  ]);
});

test('reasoning that cannot go back is left out, with the ids that point to it', async () => {
  const bare = { output: [{ ...reasoning, encrypted_content: null }, look] };
  const [first] = await resent(bare, { providerOptions: { store: false } });
  expect(first).toEqual({ ...look, id: undefined });
  expect(await resent({ output: [reasoning] })).toEqual([]);
});

test.each([
  [{ status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } }, { stop: 'length' }],
  [{ status: 'incomplete', incomplete_details: { reason: 'content_filter' } }, { code: 'refused' }],
  [{ output: [{ type: 'message', content: [{ type: 'refusal', refusal: 'No' }] }] }, { code: 'refused' }],
  [{ status: 'failed', error: { code: 'context_length_exceeded', message: 'Long' } }, { code: 'contextFull' }],
  [{ status: 'cancelled' }, { code: 'server' }],
  [
    {
      usage: {
        input_tokens: 9,
        input_tokens_details: { cached_tokens: 4 },
        output_tokens_details: { reasoning_tokens: 2 },
      },
    },
    { usage: { inputTokens: 9, cachedTokens: 4, reasoningTokens: 2 } },
  ],
])('%j gives %j', async (response, expected) => {
  const { url } = await serve([{ type: `response.${response.status ?? 'completed'}`, response }]);
  expect(await ask(modelAt('responses', url)).catch((error) => error)).toMatchObject(expected);
});

test('OpenAI is asked to store nothing, and gets images inside results', async () => {
  const { model, requests } = offline('responses', undefined, { apiKey: 'k', env: {} });
  const images = [{ type: 'image', url: 'https://a.test/a.png' }];
  await ask(model, { tools: [spec('look')], messages: [user(images), said('', [call('a', { images })])] });
  const image = { type: 'input_image', image_url: images[0].url };
  expect(requests[0].body).toMatchObject({
    store: false,
    include: ['reasoning.encrypted_content'],
    tools: [{ strict: false }],
    input: [{ content: [image] }, { call_id: 'a' }, { output: [{ text: 'found' }, image] }],
  });
});

test("an assistant's text names its item type, which llama.cpp insists on", async () => {
  const { model, requests } = offline('responses', 'http://a.test');
  await ask(model, { messages: [user('hi'), said('Hello'), user('again')] });
  expect(requests[0].body.input[1]).toMatchObject({
    type: 'message',
    content: [{ type: 'output_text', text: 'Hello' }],
  });
});

test('calls that share an index stay apart', async () => {
  const calls = [look, { ...look, id: 'fc2', call_id: 'b', arguments: '{"q":2}' }];
  const { url } = await serve([...calls.flatMap((item) => items('done', [item])), completed([])]);
  expect((await ask(modelAt('responses', url))).calls.map(({ args }) => args)).toEqual(['{"q":1}', '{"q":2}']);
});

test('a call whose index or call_id changes on the way is still one call', async () => {
  const [[added], [done]] = [items('added', [look]), items('done', [look])];
  const changes = [{ output_index: 1 }, { item: { ...look, call_id: 'b' } }];
  const { url } = await serve(...changes.map((change) => [added, { ...done, ...change }, completed([look])]));
  for (const _ of changes) expect((await ask(modelAt('responses', url))).calls).toMatchObject([{ id: 'a' }]);
});

test("a call that the closing event leaves out does not get another's arguments", async () => {
  const calls = [look, { ...look, call_id: 'b', name: 'pay', arguments: '{"q":2}' }].map(({ id, ...rest }) => rest);
  const { url } = await serve([...items('done', calls), completed(calls.slice(1))]);
  expect((await ask(modelAt('responses', url))).calls.map(({ args }) => args)).toEqual(['{"q":1}', '{"q":2}']);
});

test('an error field that holds only empty values is no error', async () => {
  const { url } = await serve({ status: 'completed', error: { code: '', message: '' }, output: [message] });
  expect((await ask(modelAt('responses', url))).text).toBe('Looking');
});
