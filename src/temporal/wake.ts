// All that Temporal is ever asked to do.
import type { Client } from '@temporalio/client';

/** A workflow task that a dead worker took is handed out again after this long. Ours take milliseconds. */
const workflowTaskTimeout = '5s';

/** Has a worker look at the thread, whether or not it has a workflow now. */
export async function wake(client: Client, taskQueue: string, threadId: string): Promise<void> {
  await client.workflow.signalWithStart('agentchartThread', {
    workflowId: `${taskQueue}/thread/${threadId}`,
    args: [threadId],
    signal: 'wake',
    taskQueue,
    workflowTaskTimeout,
  });
}

/** Starts the task queue's one sweep, unless it runs already. */
export async function startSweep(client: Client, taskQueue: string): Promise<void> {
  await client.workflow.start('agentchartSweep', {
    workflowId: `${taskQueue}/sweep`,
    workflowIdConflictPolicy: 'USE_EXISTING',
    args: [0],
    taskQueue,
    workflowTaskTimeout,
  });
}
