// npm run test:workers [seed]: 200 threads on two workers that are killed at random.
import assert from 'node:assert/strict';
import { runThrough, startFleet } from './fleet.ts';

const seed = Number(process.argv[2] ?? 1);

await using fleet = await startFleet({ workMs: 200, concurrency: 20 });
const outcome = await runThrough(fleet, { threads: 200, seed });
assert(outcome.kills > 0);
console.log({ seed, ...outcome });
