import { extname, join } from 'node:path';
import { Client } from '@temporalio/client';
import type { Agent } from '../agent.ts';
import { checkOptions } from '../check-options.ts';
import { activitiesOf, HEARTBEAT_MS } from './activities.ts';
import { HandOver } from './hand-over.ts';
import { OPTIONS, readOptions, type TemporalOptions, unreachable } from './options.ts';
import { startSweep } from './wake.ts';

export type WorkerOptions = TemporalOptions & {
  /** How many threads it runs at once. 100 by default. */
  concurrency?: number;
};

export type AgentWorker = AsyncDisposable & {
  address: string;
  taskQueue: string;
  /** Settles when the worker has stopped. It rejects if Temporal's worker broke. */
  stopped: Promise<void>;
  /** Takes no more threads, lets running writes finish, and hands its threads to other workers. */
  shutdown(): Promise<void>;
};

const KEEP_SWEEP_MS = 10_000;

/** `.ts` in a checkout, and `.js` in the package. */
const WORKFLOWS = join(import.meta.dirname, `workflows${extname(import.meta.filename)}`);
let bundle: Promise<{ code: string }> | undefined;

/** Runs the threads of the agent's store as Temporal hands them out, and resumes those whose process died. */
export async function startWorker<Context, Output>(
  agent: Agent<Context, Output>,
  options: WorkerOptions = {},
): Promise<AgentWorker> {
  checkOptions('A worker', options, { ...OPTIONS, concurrency: [] });
  const { concurrency = 100 } = options;
  if (!Number.isSafeInteger(concurrency) || concurrency < 1) {
    throw new TypeError(`concurrency must be a whole number above 0, not ${concurrency}.`);
  }
  const settings = readOptions(agent, options);
  const { connectionOptions, namespace, taskQueue, report } = settings;
  // Native code and a bundler, which a process that only sends has no use for.
  const { bundleWorkflowCode, NativeConnection, Runtime, Worker } = await import('@temporalio/worker');
  const handOver = new HandOver();
  // A copy, so that the hand-over leaves this process's other runs alone.
  const own = agent.with({}) as unknown as Agent<unknown, unknown>;
  own.watch(handOver.watcher);

  await using opened = new AsyncDisposableStack();
  const refuse = (cause: unknown): never => {
    throw unreachable(settings, cause);
  };
  const connection = await NativeConnection.connect(connectionOptions).catch(refuse);
  opened.defer(() => connection.close());
  await connection.workflowService.describeNamespace({ namespace }).catch(refuse);
  const client = new Client({ connection, namespace });
  await startSweep(client, taskQueue).catch(refuse);
  bundle ??= bundleWorkflowCode({ workflowsPath: WORKFLOWS, logger: Runtime.instance().logger });
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    workflowBundle: await bundle,
    activities: activitiesOf(own, report),
    maxConcurrentActivityTaskExecutions: concurrency,
    maxHeartbeatThrottleInterval: HEARTBEAT_MS,
    // Until then, a workflow waits for the worker that last had it, even a dead one.
    stickyQueueScheduleToStartTimeout: '1s',
  });

  const resources = opened.move();
  // Temporal's runtime may also stop the worker, at a signal, and tells nobody.
  resources.use(setInterval(() => worker.getState() === 'RUNNING' || handOver.begin(), 100));
  // A server that lost its state has no sweep. One that is down is already in Temporal's own log.
  resources.use(setInterval(() => startSweep(client, taskQueue).catch(() => {}), KEEP_SWEEP_MS));
  const stopped = worker.run().finally(async () => {
    handOver.begin();
    await handOver.ended();
    await resources.disposeAsync();
  });
  function shutdown(): Promise<void> {
    if (worker.getState() === 'RUNNING') worker.shutdown();
    handOver.begin();
    return stopped;
  }
  return { address: String(connectionOptions.address), taskQueue, stopped, shutdown, [Symbol.asyncDispose]: shutdown };
}
