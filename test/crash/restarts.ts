// Kills working processes while their PostgreSQL keeps restarting: `node test/crash/restarts.ts [seed]`.
import { setTimeout as sleep } from 'node:timers/promises';
import { startPostgres } from '../support/postgres.ts';
import { killAtRandom } from './kills.ts';

await using server = await startPostgres();
let [restarts, isOver] = [0, false];

async function keepRestarting() {
  for (await sleep(1000); !isOver; await sleep(1000)) await server.restart(restarts++ % 2 ? 'immediate' : 'fast');
}

const restarting = keepRestarting();
const seed = Number(process.argv[2] ?? 1);
const report = await killAtRandom({ threads: 20, killsEach: 5, seed, atOnce: 4, address: server.url });
isOver = true;
await restarting;
console.log({ restarts, ...report });
process.exitCode = report.faults.length > 0 ? 1 : 0;
