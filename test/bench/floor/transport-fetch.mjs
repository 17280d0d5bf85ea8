// fetch and eventsource-parser, no SDK. Option: cached (history encoded once).
import { cachedEncoder, readResponse, requestBase } from './wire.mjs';

export function fetchTransport({ baseURL, stream, options }) {
  const base = requestBase(stream);
  const encode = options.cached ? cachedEncoder(base) : (messages) => JSON.stringify({ ...base, messages });
  return async (messages, handlers) => {
    const init = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: encode(messages),
      signal: handlers.signal,
    };
    return readResponse(await fetch(`${baseURL}/chat/completions`, init), stream, handlers);
  };
}
