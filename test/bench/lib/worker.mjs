// One contestant, one measurement, one process. Sends { column: value } to the parent.
import assert from 'node:assert/strict';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep, setImmediate as tick } from 'node:timers/promises';
import { callAt, DELTA, FINAL, PROMPT, resultAt } from './workload.mjs';

const job = JSON.parse(process.argv[2]);
const [file, flags = ''] = job.contestant.split(':');
const options = Object.fromEntries(
  flags
    .split(',')
    .filter(Boolean)
    .map((f) => [f, true]),
);
const cpu = () => {
  const u = process.cpuUsage();
  return (u.user + u.system) / 1000;
};
const result = {};
const finish = () => new Promise(() => process.send(result, () => process.exit()));
const url = (mode, n) => `${job.origin}/${mode}/${n}/v1`;
process.on('disconnect', () => process.exit(1));

const before = cpu();
const adapter = await import(`../adapters/${file}.mjs`);
const importMs = cpu() - before;
if (adapter.unsupported?.includes(job.mode)) await finish();

/** A checked run of `steps` tool steps. Past the CPU cap, the cell is reported as capped. */
function runner(mode, steps, extra) {
  let turn, calls, chars, deadline;
  const stream = mode === 'burst' || mode === 'paced';
  const run = adapter.create({
    options,
    stream,
    maxSteps: steps + 1,
    ...extra,
    ...(mode === 'memory'
      ? { model: async () => (turn < steps ? { call: callAt(turn++) } : { text: FINAL }) }
      : { baseURL: url(mode, steps) }),
    async tool({ n }) {
      assert.equal(n, calls++);
      if (n % 50 === 49 && cpu() > deadline) {
        result[steps] = `capped at step ${n + 1}`;
        await finish();
      }
      return resultAt(n);
    },
    onText(text) {
      chars += text.length;
    },
  });
  return async () => {
    turn = calls = chars = 0;
    if (steps >= 50) deadline = cpu() + job.capMs;
    assert.ok((await run(PROMPT)).endsWith(FINAL));
    assert.equal(calls, steps);
    if (stream) assert.equal(chars, steps * 200 * DELTA.length + FINAL.length);
  };
}

/** Repeats a run of 10 steps, for a CPU budget or (--warm) for the same number of steps as everyone. */
async function warmUp(run) {
  for (let t = cpu(), n = 0; job.warmSteps ? n < job.warmSteps : cpu() - t < job.warmMs; n += 10) {
    await run();
    await tick();
  }
}

const measures = {
  /** CPU µs per tool step (a 0-step run is one model call), after a warm-up. */
  async cpu() {
    await warmUp(runner(job.mode === 'paced' ? 'burst' : job.mode, 10));
    for (const steps of job.steps) {
      const together = Array.from({ length: job.concurrency ?? 1 }, () => runner(job.mode, steps));
      const t = cpu();
      let runs = 0;
      do {
        await Promise.all(together.map((run) => run()));
        runs += together.length;
        await tick();
      } while (job.mode !== 'paced' && cpu() - t < job.measureMs);
      result[steps] = ((cpu() - t) * 1000) / runs / Math.max(steps, 1);
    }
  },

  /** Wall µs per step of an in-process model, with every step stored in a SQLite file before the next begins. */
  async stored() {
    using folder = mkdtempDisposableSync(join(tmpdir(), 'bench-'));
    const stored = async (steps, name) =>
      runner('memory', steps, { store: await adapter.openStore(join(folder.path, `${name}.db`)) });
    await warmUp(await stored(10, 'warm'));
    for (const steps of job.steps) {
      const run = await stored(steps, steps);
      const t = performance.now();
      let runs = 0;
      do {
        await run();
        runs++;
      } while (performance.now() - t < job.measureMs);
      result[steps] = ((performance.now() - t) * 1000) / runs / steps;
    }
  },

  /** Retained KB per run while `job.runs` runs wait on their first model call. */
  async heap() {
    const pending = [];
    const http = job.mode === 'hold';
    await runner(http ? 'burst' : 'memory', 2)();
    const run = adapter.create({
      options,
      stream: http,
      maxSteps: 10,
      tool: async () => '',
      onText() {},
      ...(http ? { baseURL: url('hold', 0) } : { model: () => new Promise((resolve) => pending.push(resolve)) }),
    });
    const waiting = async () => (http ? Number(await (await fetch(`${job.origin}/held`)).text()) : pending.length);
    const heap = async () => {
      gc();
      await sleep(20);
      gc();
      return process.memoryUsage().heapUsed;
    };
    while (await waiting()) await sleep(20);
    const start = await heap();
    const runs = [];
    while (runs.length < job.runs) {
      for (let i = 0; i < 100; i++) runs.push(run(PROMPT));
      while ((await waiting()) < runs.length) await sleep(2);
    }
    result.KB = ((await heap()) - start) / runs.length / 1024;
  },

  /** CPU ms to import, and to import and finish one streamed tool step. Node's own boot is left out. */
  async cold() {
    await runner('burst', 1)();
    Object.assign(result, { import: importMs, 'import+run': cpu() - before });
  },

  /** Wall ms. The four calls are complete at 200, 400, 600 and 800 ms, when the stream ends. */
  async overlap() {
    await runner('burst', 2)();
    for (const [name, ms] of [
      ['slow first', [800, 600, 400, 200]],
      ['slow last', [200, 400, 600, 800]],
    ]) {
      const starts = [];
      const run = adapter.create({
        options,
        stream: true,
        maxSteps: 5,
        baseURL: url('overlap', 4),
        onText() {},
        tool: ({ n }) => {
          starts.push(performance.now());
          return sleep(ms[n], resultAt(n));
        },
      });
      const t = performance.now();
      assert.equal(await run(PROMPT), FINAL);
      assert.equal(starts.length, 4);
      result[name] = performance.now() - t;
      result['first tool starts'] ??= starts[0] - t;
    }
  },

  /** KB handed to a durable store over a whole run. */
  async checkpoint() {
    for (const steps of job.steps) {
      let bytes = 0;
      const save = (data) => {
        bytes += Buffer.byteLength(data);
      };
      await runner('memory', steps, { save })();
      assert.ok(bytes > steps * resultAt(0).length, 'the store must have seen every result');
      result[steps] = bytes / 1024;
    }
  },
};
await measures[job.measure]();
await finish();
