// Runs in Temporal's sandbox. All that passes through here enters its history, so that is only ids and times.
import {
  condition,
  continueAsNew,
  defineSignal,
  proxyActivities,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import type { Activities } from './activities.ts';

const SWEEP_EVERY_MS = 5000;
const MOST_EVENTS = 500;

const { driveThread, wakeIdleThreads } = proxyActivities<Activities>({
  // A run has limits of its own. It is the heartbeat that tells a dead worker.
  startToCloseTimeout: '30 days',
  heartbeatTimeout: '5s',
  retry: { initialInterval: '250ms', backoffCoefficient: 1.5, maximumInterval: '1 minute' },
});

const isLong = (): boolean => workflowInfo().historyLength > MOST_EVENTS;

/** Has workers look at a thread until nothing is left to run or to expire. */
export async function agentchartThread(threadId: string): Promise<void> {
  let isWoken = false;
  setHandler(defineSignal('wake'), () => {
    isWoken = true;
  });
  while (!isLong()) {
    // Cleared first, so that a wake-up during the activity gets a look of its own.
    isWoken = false;
    // Wake-ups can fill the history during one long run. That run goes on, and the next workflow watches it.
    const waitMs = await Promise.race([driveThread(threadId), condition(isLong).then(() => 0)]);
    // Temporal refuses an ending that a signal has overtaken, and runs this again with the signal.
    if (waitMs === null && !isWoken) return;
    if (waitMs) await condition(() => isWoken, waitMs);
  }
  await continueAsNew<typeof agentchartThread>(threadId);
}

/** Wakes the threads that nobody did: their caller died first, or knew nothing of Temporal. */
export async function agentchartSweep(since: number): Promise<void> {
  while (!isLong()) {
    since = await wakeIdleThreads(since);
    await sleep(SWEEP_EVERY_MS);
  }
  await continueAsNew<typeof agentchartSweep>(since);
}
