// Loopback Chat Completions server. The path picks the script: /<mode>/<n>/v1/chat/completions
//   plain, burst, paced: n tool steps, then a final answer. overlap: four timed calls. hold: never answers.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { callAt, DELTA, FINAL, toCompletion, USAGE } from './workload.mjs';

let held = 0;
let serial = 0;
const count = (buf, text) => {
  let n = 0;
  for (let i = buf.indexOf(text); i >= 0; i = buf.indexOf(text, i + 1)) n++;
  return n;
};

async function answer(req, res, body) {
  const [, mode, n] = req.url.split('/');
  if (mode === 'held') return res.end(String(held));
  if (mode === 'hold') {
    held++;
    return res.on('close', () => held--);
  }
  // The step is read from the history, so a client that drops history never finishes.
  const step = count(body, '"tool_call_id"');
  const last = step >= Number(n);
  const id = ++serial;
  if (mode === 'plain') {
    res.setHeader('content-type', 'application/json');
    return res.end(JSON.stringify(toCompletion(last ? { text: FINAL } : { call: callAt(step) }, id)));
  }
  res.writeHead(200, { 'content-type': 'text/event-stream' });
  const event = (rest) =>
    res.write(
      `data: ${JSON.stringify({ id: `chatcmpl-${id}`, object: 'chat.completion.chunk', created: 1, model: 'bench', ...rest })}\n\n`,
    );
  const send = (delta, finish_reason = null) => event({ choices: [{ index: 0, delta, finish_reason }] });
  const sendCall = async (index, call, ms) => {
    send({ tool_calls: [{ index, id: call.id, type: 'function', function: { name: call.name, arguments: '' } }] });
    for (const piece of [call.args.slice(0, 8), call.args.slice(8)]) {
      if (ms) await sleep(ms / 2);
      send({ tool_calls: [{ index, function: { arguments: piece } }] });
    }
  };
  send({ role: 'assistant', content: '' });
  if (last) send({ content: FINAL });
  else if (mode === 'overlap') for (let i = 0; i < 4; i++) await sendCall(i, callAt(i), 200);
  else {
    for (let i = 0; i < 200; i++) {
      send({ content: DELTA });
      if (mode === 'paced') await sleep(2);
    }
    await sendCall(0, callAt(step));
  }
  send({}, last ? 'stop' : 'tool_calls');
  event({ choices: [], usage: USAGE });
  res.end('data: [DONE]\n\n');
}

const server = createServer({ keepAliveTimeout: 120_000 }, (req, res) => {
  const chunks = [];
  req.on('data', (c) => chunks.push(c)).on('end', () => answer(req, res, Buffer.concat(chunks)));
});
server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
