// The server of load.ts. Its model is scripted: each word names its thread, its place and when it was said.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveOnLoopback } from '../../src/http/loopback.ts';
import { createAgent, memory, tool } from '../../src/index.ts';
import { createHandler } from '../../src/server/index.ts';
import { sqlite } from '../../src/stores/sqlite.ts';
import { scriptedModel } from '../../src/testing/index.ts';

const { file, threads = 1, words, gapMs, padding } = JSON.parse(process.argv[2]);
const store = file ? sqlite(file) : memory();
let [streaming, mostStreaming] = [0, 0];

async function reply({ messages }, { onText }) {
  if (messages.length === 1) return { text: '', calls: [{ name: 'look', args: {} }] };
  mostStreaming = Math.max(mostStreaming, ++streaming);
  let text = '';
  // It goes on until every thread is streaming.
  for (let at = 0, isLast = false; !isLast; at++) {
    await sleep(gapMs);
    isLast = at + 1 >= words && (mostStreaming === threads || at > 10 * words);
    const word = `${messages[0].content}:${at}:${Date.now()}:${isLast ? 'end' : 'x'.repeat(padding)} `;
    text += word;
    onText(word);
  }
  streaming--;
  return { text };
}

const look = tool({ description: 'Look.', input: { type: 'object' }, effect: 'read', run: () => 'Seen.' });
const agent = createAgent({ model: { ...scriptedModel([]), reply }, tools: { look }, store });
const handler = createHandler(agent, { authenticate: ({ headers }) => ({ owner: headers.get('x-user') }) });
const handled = [];
async function timed(request) {
  const start = performance.now();
  const response = await handler(request);
  if (request.method === 'POST') handled.push(performance.now() - start);
  return response;
}
const delay = monitorEventLoopDelay();
delay.enable();

process.on('message', () => {
  globalThis.gc();
  const { rss, heapUsed, external } = process.memoryUsage();
  const { user, system } = process.cpuUsage();
  const [cpuMs, stallMs] = [(user + system) / 1000, delay.max / 1e6];
  process.send({ rss, held: heapUsed + external, cpuMs, stallMs, mostStreaming, handled });
});
process.on('disconnect', () => process.exit());
process.send(await serveOnLoopback(timed).then(({ origin }) => origin));
