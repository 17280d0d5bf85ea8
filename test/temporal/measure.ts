// node test/temporal/measure.ts: the speeds in docs/temporal.md.
import { setTimeout as sleep } from 'node:timers/promises';
import { runThrough, startFleet } from './fleet.ts';

{
  await using fleet = await startFleet({ workMs: 0, concurrency: 100 });
  for (const name of ['cold', 'warm']) {
    const { threads, seconds } = await runThrough(fleet, { threads: 200, mostKills: 0, name });
    console.log(`No kills and no waits, ${name}: ${(threads / seconds).toFixed(1)} threads a second`);
  }
}

// From the signal to the worker that has a thread, until the other worker has its lease.
await using fleet = await startFleet({ workMs: 60_000, concurrency: 100 });
await fleet.workers[1].end('SIGTERM');
let [holder] = fleet.workers;
for (const [at, signal] of ['SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGTERM', 'SIGTERM', 'SIGTERM'].entries()) {
  const thread = fleet.client.thread(`slow-${at}`);
  const stored = () => fleet.agent.store.read(thread.id, 0);
  await thread.send('Wait');
  while (!(await stored()).leased) await sleep(10);
  const spare = fleet.spawnWorker();
  await spare.ready;
  await sleep(1000);
  const [{ entries }, from] = [await stored(), performance.now()];
  const ended = holder.end(signal);
  for (let now = await stored(); !now.leased || now.entries.length === entries.length; now = await stored())
    await sleep(10);
  console.log(`Hand-over after ${signal}: ${Math.round(performance.now() - from)} ms`);
  await Promise.all([ended, thread.cancel()]);
  holder = spare;
}
