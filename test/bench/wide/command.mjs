// node wide/command.mjs [--reps 9]
// Wall time of each subcommand as a whole process, on the demos' scripted models. A server is timed until it listens.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const { reps } = parseArgs({ options: { reps: { type: 'string', default: '9' } } }).values;
const modules = join(import.meta.dirname, '../node_modules');
using folder = mkdtempDisposableSync(join(tmpdir(), 'bench-'));
symlinkSync(modules, join(folder.path, 'node_modules'));
writeFileSync(
  join(folder.path, 'agent.mjs'),
  `import { createAgent, tool } from 'agentchart';
  import { scriptedModel } from 'agentchart/testing';
  import { z } from 'zod';
  export default createAgent({
    model: scriptedModel(({ messages }) => (messages.length > 1 ? { text: 'Done.' } : { calls: [{ name: 'pay' }] })),
    tools: { pay: tool({ description: 'Pays.', input: z.object({}), approval: true, run: () => 'Paid.' }) },
  });`,
);

const times = new Map();

/** Runs Node, and checks its exit code. With `until`, it ends the process once that has been printed. */
async function time(name, args, { code = 0, until } = {}) {
  const start = performance.now();
  const child = spawn(process.execPath, args, { cwd: folder.path, env: { HOME: folder.path }, stdio: 'pipe' });
  let [output, end] = [''];
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text) => {
      output += text;
      if (end || !until?.test(output)) return;
      end = performance.now();
      child.kill('SIGKILL');
    });
  }
  child.stdin.end();
  const [exit] = await once(child, 'close');
  assert.ok(until ? end : exit === code, `${name} exited with ${exit}: ${output}`);
  times.getOrInsert(name, []).push((end ?? performance.now()) - start);
  return output;
}

const command = (line, options) =>
  time(line.split(' ')[0], [join(modules, 'agentchart/dist/src/cli/main.js'), ...line.split(' ')], options);
const [STORE, AGENT] = ['--store threads.db', '--agent agent.mjs --store threads.db'];

for (let rep = 0; rep < Number(reps); rep++) {
  await time('node alone', ['-e', '']);
  for (const line of ['--help', 'chart', 'demo', 'check --agent demo:support', 'eval --agent demo:support'])
    await command(line);
  await command(`run ${AGENT} --thread t Pay`, { code: 4 });
  await command(`threads ${STORE}`);
  const [{ id }] = JSON.parse(await command(`show ${STORE} --json t`)).pending;
  await command(`approve ${AGENT} t ${id}`);
  await command(`delete ${STORE} t`);
  await command(`serve ${AGENT} --port 0`, { until: /http:/ });
  await command('inspect --agent agent.mjs --port 0', { until: /http:/ });
}
for (const [name, all] of times)
  console.log(name.padEnd(12), all.sort((a, b) => a - b)[all.length >> 1].toFixed(0), 'ms');
