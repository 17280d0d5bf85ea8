// The server of load.ts. Its model is scripted: each word names its thread, its place and when it was said.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveOnLoopback } from '../../src/http/loopback.ts';
import { createAgent, memory, tool } from '../../src/index.ts';
import { createHandler } from '../../src/server/index.ts';
import { sqlite } from '../../src/stores/sqlite.ts';
import { scriptedModel } from '../../src/testing/index.ts';

const { file, words, gapMs, padding } = JSON.parse(process.argv[2]);
const store = file ? sqlite(file) : memory();
let [streaming, mostStreaming, renewMs] = [0, 0, 0];

const { renew } = store;
store.renew = (...args) => {
  const start = performance.now();
  const renewed = renew.apply(store, args);
  renewMs += performance.now() - start;
  return renewed;
};

async function reply({ messages }, { onText }) {
  if (messages.length === 1) return { text: '', calls: [{ name: 'look', args: {} }] };
  mostStreaming = Math.max(mostStreaming, ++streaming);
  let text = '';
  for (let at = 0; at < words; at++) {
    await sleep(gapMs);
    const word = `${messages[0].content}:${at}:${Date.now()}:${'x'.repeat(padding)} `;
    text += word;
    onText(word);
  }
  streaming--;
  return { text };
}

const look = tool({ description: 'Look.', input: { type: 'object' }, effect: 'read', run: () => 'Seen.' });
const agent = createAgent({ model: { ...scriptedModel([]), reply }, tools: { look }, store });
const handler = createHandler(agent, { authenticate: ({ headers }) => ({ owner: headers.get('x-user') }) });
const delay = monitorEventLoopDelay();
delay.enable();

process.on('message', () => {
  globalThis.gc();
  const { rss, heapUsed, external } = process.memoryUsage();
  const { user, system } = process.cpuUsage();
  const [cpuMs, stallMs] = [(user + system) / 1000, delay.max / 1e6];
  process.send({ rss, held: heapUsed + external, cpuMs, stallMs, renewMs, mostStreaming });
});
process.on('disconnect', () => process.exit());
process.send(await serveOnLoopback(handler).then(({ origin }) => origin));
