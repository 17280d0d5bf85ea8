// npm run test:workers [seed]: 200 threads on two workers that are killed at random.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { runThrough, startFleet } from './fleet.ts';

setTimeout(() => assert.fail('A thread or a workflow was left behind.'), 600_000).unref();

const seed = Number(process.argv[2] ?? 1);

await using fleet = await startFleet({ workMs: 200, concurrency: 20 });
const outcome = await runThrough(fleet, { threads: 200, seed });
assert(outcome.kills > 0);
const open = "WorkflowType = 'agentchartThread' AND ExecutionStatus = 'Running'";
while ((await fleet.temporal.client.workflow.count(open)).count > 0) await sleep(200);
console.log({ seed, ...outcome });
