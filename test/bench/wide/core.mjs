// node wide/core.mjs [--only <word of a row> ...]
// The loop alone, on a scripted model, at a usual size and at ten and a hundred times that.
import assert from 'node:assert/strict';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createAgent, tool } from 'agentchart';
import { sqlite } from 'agentchart/sqlite';
import { scriptedModel } from 'agentchart/testing';
import { schema } from '../lib/schema.mjs';
import { callAt, FINAL, resultAt } from '../lib/workload.mjs';

const { only } = parseArgs({ options: { only: { type: 'string', multiple: true } } }).values;
using folder = mkdtempDisposableSync(join(tmpdir(), 'bench-'));
let files = 0;
const stored = () => ({ store: sqlite(join(folder.path, `${files++}.db`)) });

/** A run of `steps` steps with `width` calls in each, which checks that every call ran. */
function runOf({ steps = 1, width = 1, effect = 'read', window, ...options }) {
  let [asked, ran] = [0, 0];
  const model = scriptedModel(({ tools, toolChoice }) => {
    if (tools.length === 0 || toolChoice === 'none') return { text: 'A summary.' };
    return asked < steps * width ? { calls: Array.from({ length: width }, () => callAt(asked++)) } : { text: FINAL };
  });
  const run = ({ n }) => `${ran++} ${resultAt(n)}`;
  const agent = createAgent({
    model: { ...model, contextWindow: window },
    tools: { lookup: tool({ description: 'Look up a record.', input: schema, effect, run }) },
    limits: { maxSteps: steps + 1, maxToolCalls: steps * width },
    ...options,
  });
  return async () => {
    [asked, ran] = [0, 0];
    assert.equal((await agent.run('Go')).text, FINAL);
    assert.equal(ran, steps * width);
  };
}

const [STEPS, CALLS] = [
  [100, 1000, 10_000],
  [10, 100, 1000],
];
const ROWS = {
  'steps, in memory': [STEPS, (steps) => ({ steps })],
  'steps, with a policy': [STEPS, (steps) => ({ steps, policy: () => 'allow' })],
  'steps, in a window of 128,000 tokens': [STEPS, (steps) => ({ steps, window: 128_000 })],
  'steps, in SQLite': [STEPS, (steps) => ({ steps, ...stored() })],
  'reads in one step': [CALLS, (width) => ({ width })],
  'writes in one step': [CALLS, (width) => ({ width, effect: 'write' })],
};

const cpu = () => Object.values(process.cpuUsage()).reduce((sum, time) => sum + time);

async function costOf(run) {
  const start = cpu();
  let runs = 0;
  for (; cpu() - start < 1e6; runs++) await run();
  return (cpu() - start) / runs;
}

console.log('CPU µs for each step or call');
for (const [name, [sizes, optionsOf]] of Object.entries(ROWS)) {
  if (only && !only.some((word) => name.includes(word))) continue;
  await costOf(runOf(optionsOf(sizes[0])));
  const cells = [];
  for (const size of sizes) cells.push(`${size}: ${Math.round((await costOf(runOf(optionsOf(size)))) / size)}`);
  console.log(name.padEnd(40), cells.map((cell) => cell.padEnd(14)).join(''));
}
