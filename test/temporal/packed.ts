// Run by .ci/check-package in a project that has the tarball: the manual's app.ts, against the installed command.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { readProjectFile } from '../support/project.ts';
import { startTemporal } from '../support/temporal.ts';

writeFileSync('app.ts', readProjectFile('docs/temporal.md').match(/^```text\n(\/\/ app\.ts\n.*?)^```/ms)[1]);
writeFileSync(
  'agent.ts',
  `import { createAgent, tool } from 'agentchart';
import { sqlite } from 'agentchart/sqlite';
import { scriptedModel } from 'agentchart/testing';
import { z } from 'zod';
export default createAgent({
  model: scriptedModel([{ calls: [{ name: 'refund' }] }, { text: 'Refunded.' }]),
  tools: { refund: tool({ description: 'Refund.', input: z.object({}), approval: true, run: () => 'Paid.' }) },
  store: sqlite('workers.db'),
});`,
);

await using temporal = await startTemporal();
const options = { env: temporal.env, timeout: 120_000 };
const command = ['node_modules/.bin/agentchart', 'worker', '--agent', './agent.ts'];
const worker = spawn(process.execPath, command, { ...options, stdio: 'inherit' });
const exited = once(worker, 'exit');
const { stdout } = await promisify(execFile)(process.execPath, ['app.ts'], options).finally(() => worker.kill());
assert.equal(stdout, 'Refunded.\n');
assert.deepEqual(await exited, [0, null]);
