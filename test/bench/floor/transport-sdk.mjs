// Through the openai SDK. Options: raw (.asResponse() and eventsource-parser), cached (history encoded once).
import OpenAI from 'openai';
import { toMessage } from '../lib/workload.mjs';
import { accumulator, cachedEncoder, readResponse, requestBase } from './wire.mjs';

export function sdkTransport({ model, baseURL, stream, options }, fetch) {
  if (model) return async () => toMessage(await model());
  const client = new OpenAI({ baseURL, apiKey: 'none', fetch });
  const base = requestBase(stream);
  const encode = options.cached && cachedEncoder(base);
  return async (messages, handlers) => {
    const { signal } = handlers;
    const request = encode
      ? client.post('/chat/completions', {
          body: encode(messages),
          headers: { 'content-type': 'application/json' },
          stream,
          signal,
        })
      : client.chat.completions.create({ ...base, messages }, { signal });
    if (options.raw) return readResponse(await request.asResponse(), stream, handlers);
    if (!stream) return (await request).choices[0].message;
    const { message, push } = accumulator(handlers);
    for await (const chunk of await request) push(chunk);
    return message;
  };
}
