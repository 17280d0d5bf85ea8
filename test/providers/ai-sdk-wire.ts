// The AI SDK's providers check every event against a schema, so these streams are fuller than those in server.ts.
import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import { aiSdk } from '../../src/providers/ai-sdk.ts';
import { chunk, serve, WIRE } from './server.ts';

export const KEY = 'k-secret-123';

export const MODELS = {
  chat: (settings) => createOpenAI(settings).chat('gpt-5'),
  responses: (settings) => createOpenAI(settings).responses('gpt-5'),
  anthropic: (settings) => createAnthropic(settings)('claude-sonnet-4-5'),
};

export async function start(protocol, replies, options = {}) {
  const server = await serve(...replies);
  return { ...server, model: aiSdk(MODELS[protocol]({ baseURL: server.url, apiKey: KEY }), options) };
}

export const block = (index, content_block, ...deltas) => [
  { type: 'content_block_start', index, content_block },
  ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
  { type: 'content_block_stop', index },
];

export const message = (blocks, stop_reason = 'end_turn') => [
  { type: 'message_start', message: { id: 'msg', usage: { input_tokens: 6, cache_read_input_tokens: 4 } } },
  ...blocks.flat(),
  { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 5 } },
  { type: 'message_stop' },
];

export const item = (output_index, item, ...between) => [
  { type: 'response.output_item.added', output_index, item },
  ...between,
  { type: 'response.output_item.done', output_index, item: { ...item, status: 'completed' } },
];

/** A reply with text and calls, which used 10 tokens in, 4 of them cached, and 5 out. `ENDING` events close it. */
export const EVENTS = {
  chat: (text, calls = [], stop = undefined) => [
    ...WIRE.chat.events(text, calls).slice(0, -1),
    {
      ...chunk({}, { length: 'length', refused: 'content_filter' }[stop] ?? 'stop'),
      usage: {
        prompt_tokens: 10,
        completion_tokens: 5,
        prompt_tokens_details: { cached_tokens: 4 },
        completion_tokens_details: { reasoning_tokens: 2 },
      },
    },
  ],
  responses: (delta, calls = [], stop = undefined) => [
    ...item(0, { type: 'message', id: 'msg' }, { type: 'response.output_text.delta', item_id: 'msg', delta }),
    ...calls.flatMap(({ id, name, args }, at) =>
      item(at + 1, { type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: args }),
    ),
    {
      type: stop ? 'response.incomplete' : 'response.completed',
      response: {
        incomplete_details: stop && { reason: { length: 'max_output_tokens', refused: 'content_filter' }[stop] },
        usage: {
          input_tokens: 10,
          output_tokens: 5,
          input_tokens_details: { cached_tokens: 4 },
          output_tokens_details: { reasoning_tokens: 2 },
        },
      },
    },
  ],
  anthropic: (text, calls = [], stop = undefined) =>
    message(
      [
        block(0, { type: 'text', text: '' }, { type: 'text_delta', text }),
        ...calls.map(({ id, name, args, pieces = [args] }, at) =>
          block(
            at + 1,
            { type: 'tool_use', id, name, input: {} },
            ...pieces.map((partial_json) => ({ type: 'input_json_delta', partial_json })),
          ),
        ),
      ],
      { length: 'max_tokens', refused: 'refusal' }[stop],
    ),
};

export const ENDING = { chat: 1, responses: 1, anthropic: 2 };
