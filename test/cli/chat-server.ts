import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const callOf = (name: string, args: object) => ({
  tool_calls: [{ index: 0, id: 'call_1', type: 'function', function: { name, arguments: JSON.stringify(args) } }],
});

/** A Chat Completions server on loopback that streams scripted replies, and repeats the last. A number is a status. */
export async function chatServer(...replies: (object | number)[]) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await json(request) });
    const delta = replies[requests.length - 1] ?? replies.at(-1);
    if (typeof delta === 'number') {
      response.writeHead(delta, { 'content-type': 'application/json' });
      return response.end(JSON.stringify({ error: { message: 'The server said no.' } }));
    }
    const choice = { index: 0, delta, finish_reason: 'tool_calls' in delta ? 'tool_calls' : 'stop' };
    const chunk = { choices: [choice], usage: { prompt_tokens: 10, completion_tokens: 5 } };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { server, requests, origin, url: `${origin}/v1`, flags: ['--base-url', `${origin}/v1`, '--model', 'local'] };
}
