import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { anthropic } from '../../src/providers/anthropic.ts';
import { openai } from '../../src/providers/openai.ts';

export const PROTOCOLS = ['chat', 'responses', 'anthropic'];

export const modelAt = (protocol, baseURL, { id = 'm', ...options } = {}) =>
  protocol === 'anthropic'
    ? anthropic(id, { baseURL, ...options })
    : openai(id, { baseURL, api: protocol, ...options });

export const sse = (events) =>
  events.map((event) => (typeof event === 'string' ? event : `data: ${JSON.stringify(event)}\n\n`)).join('');

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

/** A loopback server. A reply is a list of events, a JSON body or a handler, and the last one repeats. */
export async function serve(...replies) {
  const requests = [];
  const server = createServer(async (req, res) => {
    const { url, headers, socket } = req;
    requests.push({ url, headers, socket, body: JSON.parse(await text(req)) });
    const reply = replies[requests.length - 1] ?? replies.at(-1);
    if (typeof reply === 'function') reply(res, req);
    else res.end(Array.isArray(reply) ? sse(reply) : JSON.stringify(reply));
  });
  return { url: `http://127.0.0.1:${await listen(server)}`, requests };
}

export const spec = (name, parameters = { type: 'object' }) => ({ name, description: name, parameters });
export const user = (content) => ({ role: 'user', content });
export const said = (text, calls = [], rest = {}) => ({ role: 'assistant', text, calls, ...rest });
export const call = (id, result = {}, name = 'look') => ({
  id,
  ref: `ref-${id}`,
  name,
  args: { q: 1 },
  result: { status: 'ok', text: 'found', ...result },
});

/** A reply as the history would hold it, once its calls have run. */
export const answered = ({ text, calls, opaque }) =>
  said(
    text,
    calls.map(({ id, name }) => call(id, {}, name)),
    { opaque: opaque && JSON.parse(JSON.stringify(opaque)) },
  );

export function ask(model, request = {}, hooks = {}) {
  const quiet = { onText() {}, onReasoning() {}, onCall() {}, onActivity() {} };
  const signal = new AbortController().signal;
  return model.reply({ messages: [user('hi')], tools: [], ...request }, { signal, ...quiet, ...hooks });
}

export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
export const DONE = 'data: [DONE]\n\n';

/** Each protocol's form of a reply with text and calls: whole, and as a stream with the arguments in pieces. */
export const WIRE = {
  chat: {
    whole: (content, calls = []) => ({
      choices: [
        {
          message: {
            content,
            tool_calls: calls.map(({ id, name, args }) => ({ id, function: { name, arguments: args } })),
          },
          finish_reason: 'stop',
        },
      ],
    }),
    events: (content, calls = []) => [
      chunk({ content }),
      ...calls.flatMap(({ id, name, args, pieces = [args] }, index) => [
        chunk({ tool_calls: [{ index, id, function: { name } }] }),
        ...pieces.map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
      chunk({}, 'stop'),
    ],
  },
  responses: {
    whole: (text, calls = []) => ({
      status: 'completed',
      output: [
        { type: 'message', content: [{ type: 'output_text', text }] },
        ...calls.map(({ id, name, args }) => ({ type: 'function_call', call_id: id, name, arguments: args })),
      ],
    }),
    events: (text, calls = []) => [
      { type: 'response.output_text.delta', output_index: 0, delta: text },
      ...calls.flatMap(({ id, name, args, pieces = [args] }, at) => [
        {
          type: 'response.output_item.added',
          output_index: at + 1,
          item: { type: 'function_call', call_id: id, name },
        },
        ...pieces.map((delta) => ({ type: 'response.function_call_arguments.delta', output_index: at + 1, delta })),
      ]),
      { type: 'response.completed', response: WIRE.responses.whole(text, calls) },
    ],
  },
  anthropic: {
    whole: (text, calls = []) => ({
      stop_reason: 'end_turn',
      content: [
        { type: 'text', text },
        ...calls.map(({ id, name, args }) => ({ type: 'tool_use', id, name, input: JSON.parse(args) })),
      ],
    }),
    events: (text, calls = []) => [
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } },
      ...calls.flatMap(({ id, name, args, pieces = [args] }, at) => [
        { type: 'content_block_start', index: at + 1, content_block: { type: 'tool_use', id, name, input: {} } },
        ...pieces.map((partial_json) => ({
          type: 'content_block_delta',
          index: at + 1,
          delta: { type: 'input_json_delta', partial_json },
        })),
      ]),
      { type: 'message_delta', delta: { stop_reason: 'end_turn' } },
    ],
  },
};

/** A model whose requests are recorded and answered in memory, so that it can name any address. */
export function offline(protocol, baseURL, options = {}) {
  const { fetch, requests } = recordingFetch(WIRE[protocol].whole('ok'));
  return { model: modelAt(protocol, baseURL, { fetch, ...options }), requests };
}

export function recordingFetch(body) {
  const requests = [];
  async function fetch(url, init) {
    requests.push({ url, headers: Object.fromEntries(new Headers(init.headers)), body: JSON.parse(init.body) });
    return Response.json(body);
  }
  return { fetch, requests };
}
