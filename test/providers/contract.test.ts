import { inspect } from 'node:util';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BOUNDS } from '../../src/bounds.ts';
import { ask, call, modelAt, offline, PROTOCOLS, said, serve, spec, sse, user, WIRE } from './server.ts';

const transports = { light: {}, fetch: { fetch } };
const cases = PROTOCOLS.flatMap((protocol) => Object.keys(transports).map((transport) => [protocol, transport]));
const LOOK = { id: 'a', name: 'look', args: '{"q":"}\\"{"}' };

describe.each(cases)('%s over %s', (protocol, transport) => {
  const { whole, events } = WIRE[protocol];
  async function start(...replies) {
    const server = await serve(...replies);
    return { ...server, model: modelAt(protocol, server.url, { apiKey: 'sk-secret-123', ...transports[transport] }) };
  }

  test('a whole reply and a streamed one read the same', async () => {
    const { model } = await start(whole('你好', [LOOK]), events('你好', [LOOK]));
    const deltas = [];
    const reply = await ask(model, {}, { onText: (delta) => deltas.push(delta) });
    expect(reply).toMatchObject({ text: '你好', calls: [LOOK] });
    expect(deltas).toEqual(['你好']);
    expect(await ask(model)).toMatchObject({ text: '你好', calls: [LOOK] });
  });

  test('a call is reported once, while the stream is still open', async () => {
    const all = events('', [{ ...LOOK, pieces: [...LOOK.args] }]);
    const seen = Promise.withResolvers();
    const { model } = await start((res) => {
      res.write(sse(all.slice(0, -1)));
      seen.promise.then(() => res.end(sse(all.slice(-1))));
    });
    const calls = [];
    await ask(model, {}, { onCall: (call) => seen.resolve(calls.push(call)) });
    expect(calls).toEqual([LOOK]);
  });

  test('a stream that ends or breaks early is worth another try', async () => {
    const half = events('half').slice(0, -1);
    const { model } = await start(half, (res) => res.write(sse(half), () => res.destroy()));
    await expect(ask(model)).rejects.toMatchObject({ code: 'network', message: expect.stringMatching('ended before') });
    await expect(ask(model)).rejects.toMatchObject({ code: 'network', retryable: true });
  });

  test('an error inside a 200 is a failure, in the words of the server', async () => {
    const error = { error: { type: 'overloaded_error', message: 'Busy' } };
    const { model } = await start(error, [...events('a').slice(0, -1), error], ['event: error\ndata: Busy\n\n']);
    for (let n = 0; n < 3; n++) await expect(ask(model)).rejects.toMatchObject({ code: 'server', message: 'Busy' });
  });

  test.each(['', '<html>Log in</html>', '{"id":', '{"id":1}', 'data: {"a\n\n'])('%j is no reply', async (body) => {
    const { model } = await start((res) => res.end(body));
    await expect(ask(model)).rejects.toMatchObject({ code: 'badReply' });
  });

  test('a failed request is sent once, and its key is shown nowhere', async () => {
    const { model, requests } = await start((res) =>
      res.writeHead(503, { 'retry-after': '3' }).end('{"detail":"No sk-secret-123 today"}'),
    );
    const error = await ask(model).catch((error) => error);
    expect(error).toMatchObject({ code: 'server', retryAfterMs: 3000, message: 'No [redacted] today (HTTP 503.)' });
    expect(inspect([error, model], { depth: 9, showHidden: true })).not.toContain('sk-secret');
    expect(requests).toHaveLength(1);
  });

  test('a key does not follow a redirect to another server', async () => {
    const other = await serve(whole('ok'));
    const { model } = await start((res) => res.writeHead(307, { location: other.url }).end());
    await expect(ask(model)).rejects.toThrow(`redirects to ${other.url}`);
    expect(other.requests).toEqual([]);
  });

  test('an unreadable body is quoted, without any part of the key', async () => {
    const { model } = await start((res) => res.end(`{${'a '.repeat(94)}sk-secret-123`));
    await expect(ask(model)).rejects.toThrow(/could not be read: .* It sent: \{(a )+…$/);
  });

  test.each(['before', 'during'])('cancelling %s the reply closes the connection', async (when) => {
    const abort = new AbortController();
    const closed = Promise.withResolvers();
    const { model } = await start((res) => {
      res.on('close', closed.resolve);
      if (when === 'before') abort.abort();
      else res.write(sse(events('a').slice(0, -1)));
    });
    const reply = ask(model, {}, { signal: abort.signal, onText: () => abort.abort() });
    await expect(reply).rejects.toMatchObject({ name: 'AbortError' });
    await closed.promise;
  });

  test('too many calls are refused', async () => {
    const { model } = await start(events('', Array(BOUNDS.callsInStep + 1).fill(LOOK)));
    await expect(ask(model)).rejects.toMatchObject({ code: 'tooLarge', retryable: false });
  });
});

describe.each(PROTOCOLS)('%s', (protocol) => {
  const { whole, events } = WIRE[protocol];

  test('however the arguments are cut, the call is the same', async () => {
    const property = fc.asyncProperty(fc.jsonValue(), fc.integer({ min: 1, max: 40 }), async (value, size) => {
      const args = JSON.stringify({ value, note: '灯💡' });
      const pieces = args.match(new RegExp(`.{1,${size}}`, 'gs'));
      const fetch = async () => new Response(`: wait\n\n${sse(events('é', [{ ...LOOK, args, pieces }]))}`.trimEnd());
      const early = [];
      const hooks = { onCall: (call) => early.push(call) };
      const reply = await ask(modelAt(protocol, 'http://a.test', { fetch }), {}, hooks);
      expect(reply).toMatchObject({ text: 'é', calls: [{ args }] });
      expect(early).toEqual(reply.calls);
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });

  test('arguments that come as an object keep every digit', async () => {
    const args = '{"id":12345678901234567891}';
    const body = JSON.stringify(whole('', [{ ...LOOK, args: '"here"' }])).replace(/"(\\")?here(\\")?"/, args);
    const { url } = await serve((res) => res.end(body));
    expect((await ask(modelAt(protocol, url))).calls).toMatchObject([{ args }]);
  });

  test('an event that is sent twice makes no second call', async () => {
    const list = events('', [LOOK]);
    const { url } = await serve(list.toSpliced(-2, 0, list.at(-3)));
    expect((await ask(modelAt(protocol, url))).calls).toEqual([LOOK]);
  });

  test('tools get distinct, accepted names, and calls come back under their own', async () => {
    const names = ['a.b', 'a_b', 'a b', '天气', 'x'.repeat(70), 'x'.repeat(71)];
    const { url, requests } = await serve((res) => {
      const offered = requests[0].body.tools.map((tool) => tool.name ?? tool.function.name);
      for (const name of offered) expect(name).toMatch(/^[\w-]{1,64}$/);
      res.end(
        JSON.stringify(
          whole(
            '',
            offered.map((name) => ({ ...LOOK, name })),
          ),
        ),
      );
    });
    const messages = [user('hi'), said('', [call('c', {}, 'a.b')])];
    const reply = await ask(modelAt(protocol, url), { tools: names.map((name) => spec(name)), messages });
    expect(reply.calls.map(({ name }) => name)).toEqual(names);
    expect(JSON.stringify(requests[0].body.messages ?? requests[0].body.input)).toContain('"name":"a_b_2"');
  });

  test('a history that grows, forks and shrinks is sent as a new model would send it', async () => {
    const tools = [spec('look')];
    const steps = fc.array(fc.tuple(fc.nat(), fc.string({ unit: 'grapheme' }), fc.boolean()), { maxLength: 8 });
    const property = fc.asyncProperty(steps, async (steps) => {
      const cached = offline(protocol, 'http://a.test');
      const histories = [[user('hi')]];
      for (const [from, text, isUser] of steps) {
        const messages = [...histories[from % histories.length], isUser ? user(text) : said(text, [call('same')])];
        histories.push(messages);
        const fresh = offline(protocol, 'http://a.test');
        const request = { messages, tools, instructions: isUser ? text : undefined };
        await Promise.all([ask(cached.model, request), ask(fresh.model, request)]);
        expect(cached.requests.at(-1).body).toEqual(fresh.requests[0].body);
      }
    });
    await fc.assert(property, { seed: 2, numRuns: 20 });
  });

  test('a step reads no message that an earlier step encoded', async () => {
    let reads = 0;
    const first = Object.defineProperty({ role: 'user' }, 'content', { get: () => `read ${++reads}` });
    const { model } = offline(protocol, 'http://a.test');
    const tools = [];
    await ask(model, { tools, messages: [first] });
    await ask(model, { tools, messages: [first, said('a'), user('b')] });
    expect(reads).toBe(1);
  });

  test('a forced call holds until one is made, and the request can forbid calls', async () => {
    const { model, requests } = offline(protocol, 'http://a.test', { toolChoice: { name: 'a.b' } });
    const tools = [spec('a.b')];
    await ask(model, { tools });
    await ask(model, { tools, messages: [user('hi'), said('', [call('c')])] });
    await ask(model, { tools, toolChoice: 'none' });
    await ask(model);
    const choices = requests.map(({ body }) => JSON.stringify(body.tool_choice));
    expect(choices).toEqual([...['a_b', 'auto', 'none'].map((word) => expect.stringContaining(word)), undefined]);
  });

  test('options pass through', async () => {
    const providerOptions = { top_p: 0.5, tools: [{ type: 'web_search' }] };
    const options = { temperature: 0, maxOutputTokens: 77, stream: false, headers: { 'x-team': 'a' }, providerOptions };
    const { model, requests } = offline(protocol, 'http://a.test', options);
    await ask(model, { tools: [spec('look')] });
    const limit = { chat: 'max_completion_tokens', responses: 'max_output_tokens', anthropic: 'max_tokens' }[protocol];
    const body = {
      model: 'm',
      temperature: 0,
      stream: false,
      top_p: 0.5,
      [limit]: 77,
      tools: [{}, { type: 'web_search' }],
    };
    expect(requests[0]).toMatchObject({ body, headers: { 'x-team': 'a' } });
  });

  test('endless text is refused while it streams', async () => {
    const piece = sse(events('x'.repeat(2 ** 20)).slice(0, -1));
    const { url } = await serve(function pour(res) {
      res.write(piece, (error) => error || pour(res));
    });
    await expect(ask(modelAt(protocol, url))).rejects.toMatchObject({ code: 'tooLarge' });
  });
});
