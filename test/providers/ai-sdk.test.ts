import { inspect } from 'node:util';
import { anthropic } from '@ai-sdk/anthropic';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { createAgent, tool } from '../../src/index.ts';
import { aiSdk } from '../../src/providers/ai-sdk.ts';
import { block, ENDING, EVENTS, item, KEY, MODELS, message, start } from './ai-sdk-wire.ts';
import { answered, ask, call, chunk, PROTOCOLS, said, spec, sse, user } from './server.ts';

const LOOK = { id: 'call_a', name: 'look', args: '{"q":"x"}' };
const PICTURE = { type: 'image', url: 'data:image/png;base64,iVBORw0KGgo=' };
const LINK = { type: 'image', url: 'https://a.test/cat.png' };

describe.each(PROTOCOLS)('%s', (protocol) => {
  const events = EVENTS[protocol];
  const opening = (...reply) => events(...reply).slice(0, -ENDING[protocol]);

  test('an agent calls a tool whose name the provider would refuse, and counts the cost', async () => {
    const prices = { input: 1e6, cachedInput: 0, output: 2e6 };
    const replies = [events('', [{ ...LOOK, name: 'a_b' }]), events('你好')];
    const { model, requests } = await start(protocol, replies, { prices, maxOutputTokens: 77 });
    const look = tool({ description: '', input: z.object({ q: z.string() }), run: ({ q }) => `saw ${q}` });
    const onText = vi.fn();
    const result = await createAgent({ model, instructions: 'Be brief.', tools: { 'a.b': look } }).run('hi', {
      onText,
    });
    const usage = { inputTokens: 20, cachedTokens: 8, reasoningTokens: protocol === 'anthropic' ? 0 : 4, cost: 32 };
    expect(result).toMatchObject({ status: 'done', text: '你好', usage });
    expect(onText.mock.calls).toEqual([['你好']]);
    const sent = JSON.stringify(requests[1].body);
    for (const piece of ['Be brief.', '"call_a"', 'saw x', 'tokens":77']) expect(sent).toContain(piece);
    expect(sent).not.toContain('a.b');
  });

  test('a call is reported while the stream is still open', async () => {
    const seen = Promise.withResolvers();
    const { model } = await start(protocol, [
      (res) => {
        res.write(sse(opening('', [LOOK])));
        seen.promise.then(() => res.end(sse(events('').slice(-ENDING[protocol]))));
      },
    ]);
    const calls = [];
    await ask(model, { tools: [spec('look')] }, { onCall: (call) => seen.resolve(calls.push(call)) });
    expect(calls).toEqual([LOOK]);
  });

  test("images arrive as images, and another model's ids and state are replaced", async () => {
    const { model, requests } = await start(protocol, [events('ok')]);
    const opaque = { from: 'other', data: { layout: [{ item: { type: 'text', text: 'foreign' } }] } };
    await ask(model, { messages: [user([LINK]), said('', [call('odd:id', { images: [PICTURE] })], { opaque })] });
    const history = requests[0].body.messages ?? requests[0].body.input;
    for (const { content } of [history[0], history.at(-1)]) expect(content.at(-1).type).toContain('image');
    expect(JSON.stringify(history)).toMatch(/cat\.png.*iVBORw0KGgo=/);
    expect(JSON.stringify(history)).not.toMatch(/odd:id|foreign/);
  });

  test('a call that is cut off never runs, and a refusal is a failure', async () => {
    const cut = events('', [{ ...LOOK, args: '{"q":"' }], 'length');
    const { model } = await start(protocol, [cut, events('No', [], 'refused')]);
    const run = vi.fn();
    const result = await createAgent({ model, tools: { look: tool({ description: '', input: {}, run }) } }).run('hi');
    expect(result).toMatchObject({ error: { code: 'refused' }, usage: { outputTokens: 10 } });
    expect(result.messages[1].calls).toMatchObject([{ result: { status: 'invalid' } }]);
    expect(run).not.toHaveBeenCalled();
  });

  test('a stream that ends, breaks or reports an error is worth another try', async () => {
    const half = opening('half');
    const error = {
      type: 'error',
      sequence_number: 1,
      error: { type: 'overloaded_error', code: 'x', message: 'Busy' },
    };
    const { model } = await start(protocol, [
      half,
      (res) => res.write(sse(half), () => res.destroy()),
      [...half, error],
    ]);
    for (const code of ['network', 'network', 'server']) {
      await expect(ask(model)).rejects.toMatchObject({ code, retryable: true });
    }
  });

  test.each([
    [429, 'Slow down', { code: 'rateLimit', retryAfterMs: 3000 }],
    [401, 'Wrong key', { code: 'auth' }],
    [400, 'prompt is too long', { code: 'contextFull' }],
  ])('a %i is sent once, and its key is shown nowhere', async (status, words, expected) => {
    const body = JSON.stringify({ error: { message: `${words} ${KEY}` } });
    const { model, requests } = await start(protocol, [(res) => res.writeHead(status, { 'retry-after': 3 }).end(body)]);
    const error = await ask(model).catch((error) => error);
    expect(error).toMatchObject({ ...expected, message: expect.stringContaining(`${words} [redacted]`) });
    expect(inspect([error, model], { depth: 9, showHidden: true })).not.toContain(KEY);
    expect(requests).toHaveLength(1);
  });

  test('a dropped connection and a missing key are told apart', async () => {
    const { model, url } = await start(protocol, [(res) => res.destroy()]);
    await expect(ask(model)).rejects.toMatchObject({ code: 'network', message: expect.stringContaining(url) });
    for (const name of ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY']) vi.stubEnv(name, undefined);
    await expect(ask(aiSdk(MODELS[protocol]({ baseURL: url })))).rejects.toMatchObject({ code: 'auth' });
    vi.unstubAllEnvs();
  });

  test.each(['before', 'during'])('cancelling %s the reply closes the connection', async (when) => {
    const abort = new AbortController();
    const closed = Promise.withResolvers();
    const { model } = await start(protocol, [
      (res) =>
        when === 'before'
          ? res.on('close', closed.resolve) && abort.abort()
          : res.on('close', closed.resolve).write(sse(opening('a'))),
    ]);
    const reply = ask(model, {}, { signal: abort.signal, onText: () => abort.abort() });
    await expect(reply).rejects.toMatchObject({ name: 'AbortError' });
    await closed.promise;
  });
});

test("signed reasoning and the provider's own tools go back in their places", async () => {
  const search = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} };
  const page = { type: 'web_search_result', url: 'https://a.test', title: 'A', encrypted_content: 'e', page_age: null };
  const found = { type: 'web_search_tool_result', tool_use_id: search.id, content: [page] };
  const thought = [
    { type: 'thinking_delta', thinking: 'Hm' },
    { type: 'signature_delta', signature: 'sig' },
  ];
  const blocks = [
    block(0, { type: 'thinking', thinking: '' }, ...thought),
    block(1, search, { type: 'input_json_delta', partial_json: '{"query":"a"}' }),
    block(2, found),
  ];
  const providerTools = { web_search: anthropic.tools.webSearch_20250305({ maxUses: 1 }) };
  const replies = [message(blocks, 'pause_turn'), EVENTS.anthropic('Found')];
  const { model, requests } = await start('anthropic', replies, { providerTools, temperature: 0.5 });
  const result = await createAgent({ model }).run('hi');
  expect(result).toMatchObject({ text: 'Found', messages: [{}, { reasoning: 'Hm', calls: [] }, {}] });
  expect(requests[1].body).toMatchObject({ temperature: 0.5, tools: [{ name: 'web_search', max_uses: 1 }] });
  const signed = { type: 'thinking', thinking: 'Hm', signature: 'sig' };
  expect(requests[1].body.messages[1].content).toEqual([signed, { ...search, input: { query: 'a' } }, found]);
});

test('encrypted reasoning goes back, and providerOptions pass through', async () => {
  const reasoning = { type: 'reasoning', id: 'rs_1', encrypted_content: 'sealed' };
  const reply = [...item(9, reasoning), ...EVENTS.responses('', [LOOK])];
  const { model, requests } = await start('responses', [reply], { providerOptions: { openai: { store: false } } });
  await ask(model, { messages: [user('hi'), answered(await ask(model))] });
  const input = [{}, { encrypted_content: 'sealed' }, { call_id: 'call_a' }, { output: 'found' }];
  expect(requests[1].body).toMatchObject({ store: false, input });
});

test("OpenAI's refusal is not taken for an empty answer", async () => {
  const { model } = await start('chat', [[chunk({ refusal: 'I cannot' }), chunk({}, 'stop')]]);
  await expect(ask(model)).rejects.toMatchObject({ code: 'refused', message: 'The model refused: I cannot' });
});

test('a v3 model gets images in its own shape', async () => {
  const doStream = vi.fn(async (_options) => ({ stream: ReadableStream.from([]) }));
  const scripted = aiSdk({ specificationVersion: 'v3', provider: 'scripted', modelId: 'm', doStream });
  await expect(ask(scripted, { messages: [user([PICTURE, LINK])] })).rejects.toMatchObject({ code: 'network' });
  expect(doStream.mock.calls[0][0].prompt[0].content).toEqual([
    { type: 'file', mediaType: 'image/png', data: 'iVBORw0KGgo=' },
    { type: 'file', mediaType: 'image/*', data: new URL(LINK.url) },
  ]);
});

test('what is no current model, or no tool of a provider, is refused at once', () => {
  expect(() => aiSdk('openai/gpt-5')).toThrow('needs a language model');
  expect(() => aiSdk({ specificationVersion: 'v2', doStream() {} })).toThrow('AI SDK 6 or 7');
  expect(() => aiSdk(anthropic('m'), { providerTools: { look: {} } })).toThrow('as a tool()');
});
