// node run.mjs [suite ...] [--quick] [--json] [--reps 3] [--steps 10,100] [--warm 1000] [--cap 60] [--only <contestant> ...]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { size } from './lib/size.mjs';
import { PEERS, QUICK, SUITES } from './suites.mjs';

const { values: args, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    quick: { type: 'boolean' },
    json: { type: 'boolean' },
    reps: { type: 'string' },
    steps: { type: 'string' },
    warm: { type: 'string' },
    cap: { type: 'string', default: '60' },
    only: { type: 'string', multiple: true },
  },
});
const names = positionals.length ? positionals : Object.keys(args.quick ? QUICK : SUITES);
for (const name of names)
  if (!SUITES[name]) throw new Error(`No suite "${name}". Suites: ${Object.keys(SUITES).join(', ')}`);

// Children inherit nothing (no keys, no proxies) and have telemetry and tracing switched off.
const env = {
  NODE_ENV: 'production',
  DO_NOT_TRACK: '1',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  LANGSMITH_TRACING: 'false',
  MASTRA_TELEMETRY_DISABLED: '1',
  MASTRA_OFFLINE: '1',
  MASTRA_AUTO_REFRESH_PROVIDERS: 'false',
};
const start = (file, argv) =>
  fork(new URL(file, import.meta.url), argv, {
    env,
    execArgv: ['--expose-gc', '--max-old-space-size=4096'],
    stdio: ['ignore', 2, 2, 'ipc'],
  });
const server = start('lib/server.mjs', []);
const origin = `http://127.0.0.1:${(await once(server, 'message'))[0]}`;

async function sample(job) {
  if (job.measure === 'size') return size(job.contestant);
  let result;
  await once(
    start('lib/worker.mjs', [JSON.stringify(job)]).on('message', (m) => (result = m)),
    'close',
  );
  if (!result) process.exitCode = 1;
  return result ?? { error: 'failed' };
}

const median = (values) => {
  const sorted = values.filter((v) => typeof v === 'number').sort((a, b) => a - b);
  return sorted.length < values.length
    ? values.find((v) => typeof v !== 'number')
    : (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};

const out = args.json ? console.error : console.log;
function print(name, { unit, rows }) {
  const columns = [...new Set(Object.values(rows).flatMap(Object.keys))];
  const peers = Object.keys(rows).filter((who) => PEERS.includes(who.split(':')[0]));
  const best = (column) => Math.min(...peers.map((p) => rows[p][column]?.median).filter((v) => typeof v === 'number'));
  const cell = (value = '-', base) =>
    typeof value !== 'number'
      ? value
      : `${value.toFixed(value < 100 ? 1 : 0)}${base < Infinity ? ` (${Number((value / base).toPrecision(3))}x)` : ''}`;
  const table = [
    ['', ...columns],
    ...Object.entries(rows).map(([who, row]) => [who, ...columns.map((c) => cell(row[c]?.median, best(c)))]),
  ];
  const widths = table[0].map((_, i) => Math.max(...table.map((r) => r[i].length)));
  table.splice(
    1,
    0,
    widths.map((w) => '-'.repeat(w)),
  );
  out(`\n${name}: ${unit} (x = relative to the best peer, lower is better)\n`);
  out(
    table
      .map((r) => `| ${r.map((c, i) => (i ? c.padStart(widths[i]) : c.padEnd(widths[i]))).join(' | ')} |`)
      .join('\n'),
  );
}

const report = { node: process.version, suites: {} };
for (const name of names) {
  const { who, unit, reps = args.quick ? 1 : 3, ...job } = { ...SUITES[name], ...(args.quick && QUICK[name]) };
  Object.assign(job, {
    origin,
    capMs: args.cap * 1000,
    warmMs: args.quick ? 300 : 800,
    measureMs: args.quick ? 150 : 400,
  });
  if (args.warm) Object.assign(job, { warmSteps: Number(args.warm), measureMs: 1000 });
  if (args.steps) job.steps = args.steps.split(',').map(Number);
  const contestants = args.only ?? who;
  const rows = Object.fromEntries(contestants.map((c) => [c, {}]));
  for (let rep = 0; rep < Number(args.reps ?? reps); rep++) {
    for (const contestant of rep % 2 ? contestants.toReversed() : contestants) {
      for (const [column, value] of Object.entries(await sample({ ...job, contestant }))) {
        rows[contestant][column] ??= { samples: [] };
        const cell = rows[contestant][column];
        cell.samples.push(value);
        cell.median = median(cell.samples);
      }
    }
  }
  report.suites[name] = { unit, rows };
  print(name, report.suites[name]);
}
server.disconnect();
if (args.json) console.log(JSON.stringify(report));
