// Loads a server in a second process, on a scripted model: node test/server/load.ts [threads…]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../src/client/index.ts';

const megabytes = (bytes) => Math.round(bytes / 1e5) / 10;
const spread = (ms) =>
  [0.5, 0.99].map((share) => Math.round(ms.sort((a, b) => a - b)[Math.floor(ms.length * share)])).join(' / ');

async function start(settings) {
  const script = join(import.meta.dirname, 'load-server.ts');
  const child = fork(script, [JSON.stringify(settings)], { execArgv: ['--expose-gc'] });
  const hear = async () => (await once(child, 'message'))[0];
  return { url: await hear(), measure: () => child.send('') && hear(), [Symbol.dispose]: () => child.kill() };
}

const isOwn = (id, text) => text.split(' ').every((word, at) => word === '' || word.startsWith(`${id}:${at}:`));

/** One user, who checks each word as it arrives. */
function follow(url, id, lags) {
  const chat = connect({ url, threadId: id, headers: { 'x-user': id } });
  const [ready, ended] = [Promise.withResolvers(), Promise.withResolvers()];
  let [seen, count, isSound] = ['', 0, true];
  const stop = chat.subscribe(() => {
    const { status, text, messages, error } = chat.getSnapshot();
    if (status === 'idle') return ready.resolve();
    for (const word of text.slice(seen.length).split(' ').filter(Boolean)) {
      isSound &&= word.startsWith(`${id}:${count++}:`);
      lags.push(Date.now() - word.split(':')[2]);
    }
    seen = text || seen;
    if (status === 'running' && !error) return;
    const answer = messages.at(-1)?.text ?? '';
    const isWhole = answer.startsWith(seen) && isOwn(id, answer) && answer.endsWith(':end ');
    ready.resolve();
    ended.resolve(isSound && isWhole && status === 'done' && messages.length === 3);
    stop();
  });
  return { id, chat, ready: ready.promise, ended: ended.promise };
}

/** Each thread calls a tool, and then streams 10 words a second for 8 s or more. They begin within 2 s. */
async function streaming(threads, file) {
  const [words, lags, sends] = [80, [], []];
  using server = await start({ file, threads, words, gapMs: 100, padding: 0 });
  const idle = await server.measure();
  const users = [];
  for (let at = 0; at < threads; at++) {
    users.push(follow(server.url, `t${at}`, lags));
    if (at % 100 === 99) await users[at].ready;
  }
  await Promise.all(users.map(({ ready }) => ready));
  const sent = users.map(async ({ id, chat }, at) => {
    await sleep((2000 * at) / threads);
    const from = performance.now();
    await chat.send(id);
    sends.push(performance.now() - from);
  });
  await Promise.all(sent);
  const busy = await server.measure();
  const faults = (await Promise.all(users.map(({ ended }) => ended))).filter((isRight) => !isRight).length;
  const { cpuMs, stallMs, mostStreaming, handled } = await server.measure();
  if (faults > 0 || mostStreaming < threads) process.exitCode = 1;
  return {
    threads,
    store: file ? 'sqlite' : 'memory',
    'at once': mostStreaming,
    faults,
    'send p50/p99 ms': spread(sends),
    'in handler': spread(handled),
    'word p50/p99 ms': spread(lags),
    'RSS MB': `${megabytes(idle.rss)} > ${megabytes(busy.rss)}`,
    'KB a thread': Math.round((busy.held - idle.held) / threads / 1000),
    'CPU ms': Math.round(cpuMs - idle.cpuMs),
    'stall ms': Math.round(stallMs),
  };
}

/** What the server holds after a reply that some clients never read. */
async function stalled(clients, words) {
  using server = await start({ words, gapMs: 1, padding: 4000 });
  const open = () =>
    new Promise((resolve) => {
      const hold = (response) => resolve(response.pause().on('error', () => {}));
      get(`${server.url}/threads/t/events`, { headers: { 'x-user': 't' } }, hold);
    });
  const idle = await server.measure();
  const responses = await Promise.all(Array.from({ length: clients }, open));
  const { chat, ready, ended } = follow(server.url, 't', []);
  await ready;
  await chat.send('t');
  if (!(await ended)) process.exitCode = 1;
  const { held } = await server.measure();
  for (const response of responses) response.destroy();
  return { 'stalled clients': clients, 'reply MB': megabytes(words * 4000), 'held MB': megabytes(held - idle.held) };
}

using folder = mkdtempDisposableSync(join(tmpdir(), 'load-'));
const rows = [];
for (const threads of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100, 1000]) {
  for (const file of [undefined, join(folder.path, `${threads}.db`)]) rows.push(await streaming(threads, file));
}
console.table(rows);
console.table([await stalled(0, 200), await stalled(40, 200), await stalled(0, 1500), await stalled(40, 1500)]);
