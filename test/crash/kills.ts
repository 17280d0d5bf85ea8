// Kills working processes at seeded moments. `npm run test:kills` does so 500 times.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import * as fc from 'fast-check';
import { linesOf } from './shop.ts';

const callsIn = (messages) => messages.flatMap((message) => message.calls ?? []);

/** By the rules of the three providers: a user speaks first, the model has something to answer, and calls are paired. */
const isSendable = (messages) =>
  messages[0].role === 'user' &&
  messages.at(-1).calls?.length !== 0 &&
  messages.every(({ calls = [] }) => new Set(calls.map(({ id }) => id)).size === calls.length) &&
  callsIn(messages).every(({ id, result }) => id && result.text);

function faultsIn(log) {
  const [writes, requests, [final]] = ['wrote', 'saw', 'final'].map((kind) =>
    log.map((line) => line[kind]).filter(Boolean),
  );
  if (!final) return ['The thread could not be finished.'];
  const told = callsIn(final)
    .filter(({ name }) => name !== 'look')
    .map(({ result }) => result.text);
  return [
    new Set(writes).size < writes.length && 'A write was repeated.',
    !isDeepStrictEqual(told, writes) && 'The results in the history are not the writes that happened.',
    requests.some((seen) => !isDeepStrictEqual(seen, final.slice(0, seen.length))) && 'A message or result was lost.',
    !requests.every(isSendable) && 'A provider would refuse a request.',
  ].filter(Boolean);
}

/** All threads share one store. Each is killed `killsEach` times, resumed after each, and then left to finish. */
export async function killAtRandom({ threads, killsEach, seed, atOnce = 8, address }) {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'agentchart-kills-'));
  // A moment is a count of events and then a few milliseconds, so that a busy machine does not bunch them up.
  const moments = fc.array(fc.tuple(fc.nat(60), fc.nat(3)), { minLength: killsEach, maxLength: killsEach });
  const plans = (await fc.sample(fc.noBias(moments), { seed, numRuns: threads })).entries();
  const report = { kills: 0, writes: 0, doubts: 0, faults: [] };

  async function work() {
    for (const [index, plan] of plans) {
      const log = join(folder.path, `${index}.jsonl`);
      const args = [address ?? join(folder.path, 'threads.db'), log, `thread-${index}`];
      const start = (...more) =>
        fork(join(import.meta.dirname, 'busy-process.ts'), [...args, ...more], { execArgv: [] });
      for (const [event, delay] of plan) {
        const child = start(String(event));
        const exited = once(child, 'exit');
        await Promise.race([once(child, 'message'), exited]);
        if (delay > 0) await sleep(delay);
        child.kill('SIGKILL');
        if ((await exited)[1] === 'SIGKILL') report.kills++;
        else report.faults.push(`thread-${index}: A process failed by itself.`);
      }
      await once(start(), 'exit');
      const lines = linesOf(log);
      report.writes += lines.filter(({ wrote }) => wrote).length;
      report.doubts += lines.filter(({ doubted }) => doubted).length;
      report.faults.push(...faultsIn(lines).map((fault) => `thread-${index}: ${fault}`));
    }
  }
  await Promise.all(Array.from({ length: atOnce }, work));
  return report;
}

if (import.meta.main) {
  const report = await killAtRandom({ threads: 50, killsEach: 10, seed: Number(process.argv[2] ?? 1) });
  console.log(report);
  process.exitCode = report.faults.length > 0 ? 1 : 0;
}
