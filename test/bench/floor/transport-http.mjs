// Node only: node:http, history encoded once, no SDK and no web streams.
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { cachedEncoder, requestBase, sseReader } from './wire.mjs';

export function httpTransport({ baseURL, stream }) {
  const encode = cachedEncoder(requestBase(stream));
  return (messages, handlers) =>
    new Promise((resolve, reject) => {
      const init = { method: 'POST', headers: { 'content-type': 'application/json' }, signal: handlers.signal };
      request(`${baseURL}/chat/completions`, init, (res) => {
        if (!stream) return resolve(json(res).then((body) => body.choices[0].message));
        const { message, feed } = sseReader(handlers);
        res
          .on('data', feed)
          .on('error', reject)
          .on('end', () => resolve(message));
      })
        .on('error', reject)
        .end(encode(messages));
    });
}
