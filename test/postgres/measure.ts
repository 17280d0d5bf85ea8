// What each store costs: `node test/postgres/measure.ts`. The model is scripted and the tools return at once.
import { mkdtempDisposableSync, statSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createAgent, memory, tool } from '../../src/index.ts';
import { sqlite } from '../../src/stores/sqlite.ts';
import { scriptedModel } from '../../src/testing/scripted-model.ts';
import { openPostgres, sql, startPostgres } from '../support/postgres.ts';

const [STEPS, THREADS, ROUNDS] = [10, 100, 3];

// Each step but the last has one call, whose result is 200 characters.
const model = scriptedModel(({ messages: { length } }) =>
  length < STEPS ? { calls: [{ name: 'work', args: { n: length } }] } : { text: 'Done.' },
);
const about = { description: 'Work.', input: { type: 'object' }, run: ({ n }) => `Result ${n}`.padEnd(200, '.') };

using folder = mkdtempDisposableSync(join(tmpdir(), 'agentchart-measure-'));
await using server = await startPostgres();

const STORES = {
  memory: async () => ({ store: memory(), closeAndWeigh: async () => undefined }),
  async SQLite() {
    const path = join(folder.path, `${crypto.randomUUID()}.db`);
    const store = sqlite(path);
    return { store, closeAndWeigh: async () => store.close() ?? statSync(path).size };
  },
  async PostgreSQL() {
    const url = await server.createDatabase();
    const store = openPostgres(url, { max: 10 });
    const SIZE = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE schemaname = 'agentchart'";
    return { store, closeAndWeigh: () => store.close().then(async () => Number((await sql(url, SIZE))[0].sum)) };
  },
};

/** Runs THREADS threads to their end, and gives the milliseconds that took in all and for the mean thread. */
async function round(agent, atOnce) {
  const ids = Array.from({ length: THREADS }, () => crypto.randomUUID()).values();
  let busyMs = 0;
  async function work() {
    for (const id of ids) {
      const began = performance.now();
      const { status, steps, error } = await agent.thread(id).send('Work.');
      if (status !== 'done' || steps !== STEPS) throw new Error(`A run ended as ${status}. ${error?.message}`);
      busyMs += performance.now() - began;
    }
  }
  const start = performance.now();
  await Promise.all(Array.from({ length: atOnce }, work));
  return { totalMs: performance.now() - start, threadMs: busyMs / THREADS };
}

const rows = [];
for (const effect of ['read', 'write']) {
  for (const [name, create] of Object.entries(STORES)) {
    for (const atOnce of [1, 50]) {
      const { store, closeAndWeigh } = await create();
      let appends = 0;
      const counted = { ...store, append: (...args) => ++appends && store.append(...args) };
      const agent = createAgent({ model, store: counted, tools: { work: tool({ ...about, effect }) } });
      const rounds = [];
      for (let count = 0; count <= ROUNDS; count++) rounds.push(await round(agent, atOnce));
      // The first round warms up, and the median of the others counts.
      const { totalMs, threadMs } = rounds.slice(1).sort((a, b) => a.totalMs - b.totalMs)[ROUNDS >> 1];
      const [bytes, steps] = [await closeAndWeigh(), rounds.length * THREADS * STEPS];
      rows.push({
        tool: effect,
        store: name,
        atOnce,
        'steps/s': Math.round((THREADS * STEPS * 1000) / totalMs),
        'ms/step': Number((threadMs / STEPS).toFixed(2)),
        'appends/step': appends / steps,
        ...(bytes && { 'bytes/step': Math.round(bytes / steps) }),
      });
    }
  }
}
console.table(rows);
const [{ server_version: version }] = await sql(server.url, 'SHOW server_version');
console.log(
  `${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0]}, Node.js ${process.version}, PostgreSQL ${version}`,
);
