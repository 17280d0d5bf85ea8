// Real `agentchart worker` processes on a real PostgreSQL and Temporal, and what must hold after they are killed.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { connectWorkers } from '../../src/temporal/index.ts';
import { openPostgres, startPostgres } from '../support/postgres.ts';
import { root } from '../support/project.ts';
import { startTemporal } from '../support/temporal.ts';
import { shopAgent } from './shop.ts';

export async function startFleet({ workMs, concurrency, size = 2 }) {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(mkdtempDisposableSync(join(tmpdir(), 'agentchart-fleet-'))).path;
  const [database, temporal] = await Promise.all(
    [startPostgres(), startTemporal()].map(async (it) => stack.use(await it)),
  );
  const ledger = join(folder, 'ledger');
  writeFileSync(ledger, '');
  const agent = shopAgent({ store: stack.use(openPostgres(database.url)) });
  const client = stack.use(await connectWorkers(agent, temporal.options));
  const env = { ...temporal.env, SHOP: JSON.stringify({ ledger, workMs }) };
  const flags = [
    '--agent',
    join(import.meta.dirname, 'shop-module.ts'),
    '--store',
    database.url,
    '--concurrency',
    concurrency,
  ];
  const children = new Set();
  stack.defer(() => Promise.all(children.values().map((worker) => worker.end('SIGKILL'))));

  function spawnWorker() {
    const child = spawn(process.execPath, [join(root, 'src/cli/main.ts'), 'worker', ...flags], { cwd: folder, env });
    const exited = once(child, 'close').then(([code]) => code);
    const { promise: ready, resolve, reject } = Promise.withResolvers();
    let log = '';
    child.stderr.on('data', (text) => {
      log += text;
      if (log.includes('Working for')) resolve();
    });
    exited.then(() => (child.killed ? resolve() : reject(new Error(log))));
    ready.catch(() => {});
    const worker = { ready, exited, end: (signal) => (child.kill(signal) ? exited : Promise.resolve(child.exitCode)) };
    children.add(worker);
    return worker;
  }

  const workers = Array.from({ length: size }, spawnWorker);
  await Promise.all(workers.map(({ ready }) => ready));
  const owned = stack.move();
  const writes = () => readFileSync(ledger, 'utf8').split('\n').filter(Boolean);
  return { agent, client, temporal, workers, spawnWorker, writes, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

/** Plays a customer and a manager. Neither ever resumes a thread. */
export async function refund({ client }, id) {
  const thread = client.thread(id);
  await thread.send(id);
  const [request] = (await thread.result()).pending;
  assert.equal(request.kind, 'approval');
  await thread.approve(request.id);
  return thread.result();
}

/** Runs the threads while the workers are ended at random and replaced, and checks the ledger. */
export async function runThrough(
  fleet,
  { threads, seed = 1, signal = 'SIGKILL', mostKills = Infinity, name = 'order' },
) {
  const { agent, workers } = fleet;
  const ids = Array.from({ length: threads }, (_, at) => `${name}-${at}`);
  const draws = await fc.sample(fc.noBias(fc.tuple(fc.nat(1), fc.integer({ min: 200, max: 2500 }))), {
    seed,
    numRuns: 1000,
  });
  // Or a replacement that is slow to start would be spared.
  await Promise.all(workers.map(({ ready }) => ready));
  const started = performance.now();
  let isOver = false;
  const all = Promise.all(ids.map((id) => refund(fleet, id))).finally(() => {
    isOver = true;
  });
  let kills = 0;
  for (const [victim, afterMs] of draws) {
    if (kills >= mostKills) break;
    await Promise.race([workers[victim].ready.then(() => sleep(afterMs)), all]);
    if (isOver) break;
    assert.equal(await workers[victim].end(signal), signal === 'SIGKILL' ? null : 0);
    workers[victim] = fleet.spawnWorker();
    kills++;
  }
  const results = await all;
  const seconds = (performance.now() - started) / 1000;

  const writes = fleet.writes();
  assert.equal(new Set(writes).size, writes.length, 'A write was repeated.');
  for (const { threadId, status, pending, messages } of results) {
    const isUnknown = status === 'waiting' && pending.length > 0 && pending.every(({ kind }) => kind === 'unknown');
    assert(status === 'done' || isUnknown, `${threadId} is ${status}.`);
    const calls = messages.flatMap(({ calls = [] }) => calls).filter((call) => call.name !== 'lookup');
    const succeeded = calls.filter(({ result }) => result.status === 'ok');
    assert.equal(succeeded.length, calls.length - pending.length);
    for (const call of succeeded) assert(writes.includes(`${call.name} ${threadId}`), `${threadId} lost a write.`);
  }
  for (const status of ['running', 'interrupted']) assert.deepEqual(await agent.threads({ status }), []);
  const done = results.filter(({ status }) => status === 'done').length;
  return { threads, kills, done, unknown: threads - done, writes: writes.length, seconds };
}
