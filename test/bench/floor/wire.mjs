// Pieces shared by the hand-written transports. A transport is (messages, { onText, onCall, signal }) => message.
import { createParser } from 'eventsource-parser';
import * as z from 'zod';
import { schema } from '../lib/schema.mjs';
import { TOOL } from '../lib/workload.mjs';

export const requestBase = (stream) => ({
  model: 'bench',
  stream,
  tools: [{ type: 'function', function: { ...TOOL, parameters: z.toJSONSchema(schema) } }],
});

/** Folds stream chunks into a message; `onCall` fires as soon as a call's arguments are complete JSON. */
export function accumulator({ onText, onCall }) {
  const message = { role: 'assistant', content: '' };
  const push = ({ choices }) => {
    const delta = choices[0]?.delta;
    if (delta?.content) {
      message.content += delta.content;
      onText(delta.content);
    }
    if (!delta?.tool_calls) return;
    for (const { index, id, function: part } of delta.tool_calls) {
      message.tool_calls ??= [];
      message.tool_calls[index] ??= { id, type: 'function', function: { name: part.name, arguments: '' } };
      const call = message.tool_calls[index];
      call.function.arguments += part.arguments ?? '';
      if (onCall && part.arguments?.endsWith('}') && isJson(call.function.arguments)) onCall(call);
    }
  };
  return { message, push };
}
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export function sseReader(handlers) {
  const { message, push } = accumulator(handlers);
  const parser = createParser({ onEvent: ({ data }) => data !== '[DONE]' && push(JSON.parse(data)) });
  const decoder = new TextDecoder();
  return { message, feed: (bytes) => parser.feed(decoder.decode(bytes, { stream: true })) };
}

export async function readResponse(response, stream, handlers) {
  if (!stream) return (await response.json()).choices[0].message;
  const { message, feed } = sseReader(handlers);
  const reader = response.body.getReader();
  for (let r = await reader.read(); !r.done; r = await reader.read()) feed(r.value);
  return message;
}

/** Encodes each message once into a growing buffer, keyed by the run's append-only history array. */
export function cachedEncoder(base) {
  const encoder = new TextEncoder();
  const head = `${JSON.stringify(base).slice(0, -1)},"messages":[`;
  const runs = new WeakMap();
  return (messages) => {
    let run = runs.get(messages);
    if (!run) {
      run = { bytes: new Uint8Array(0), size: 0, count: 0 };
      runs.set(messages, run);
    }
    let text = run.size ? '' : head;
    for (; run.count < messages.length; run.count++)
      text += (run.count ? ',' : '') + JSON.stringify(messages[run.count]);
    const room = run.size + text.length * 3 + 2;
    if (room > run.bytes.length) {
      const grown = new Uint8Array(room * 2);
      grown.set(run.bytes);
      run.bytes = grown;
    }
    run.size += encoder.encodeInto(`${text}]}`, run.bytes.subarray(run.size)).written - 2;
    return run.bytes.subarray(0, run.size + 2);
  };
}
