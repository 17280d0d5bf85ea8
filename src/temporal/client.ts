import { Client, Connection } from '@temporalio/client';
import type { Agent } from '../agent.ts';
import { checkOptions } from '../check-options.ts';
import type { AgentThread, LaterCommands, Receipt } from '../thread.ts';
import { OPTIONS, readOptions, type TemporalOptions, unreachable } from './options.ts';
import { wake } from './wake.ts';

const DEADLINE_MS = 10_000;

/** A thread that workers run. Its commands return once they are in the journal. */
export type WorkerThread<Output = undefined> = LaterCommands &
  Pick<AgentThread<Output>, 'id' | 'result' | 'read'> & { cancel(): ReturnType<AgentThread<Output>['cancel']> };

export type Workers<Output = undefined> = AsyncDisposable & {
  /** It takes no context, since none can travel. Workers get it from the agent's `context` function. */
  thread(id: string, options?: { owner?: string }): WorkerThread<Output>;
  close(): Promise<void>;
};

/** Hands an agent's threads to its workers. This process runs no model and no tool. */
export async function connectWorkers<Context, Output>(
  agent: Agent<Context, Output>,
  options: TemporalOptions = {},
): Promise<Workers<Output>> {
  checkOptions('connectWorkers', options, OPTIONS);
  const settings = readOptions(agent, options);
  const { namespace, taskQueue, report } = settings;
  const connection = Connection.lazy({ ...settings.connectionOptions, connectTimeout: DEADLINE_MS });
  const client = new Client({ connection, namespace });
  const inTime = <T>(work: () => Promise<T>): Promise<T> => connection.withDeadline(Date.now() + DEADLINE_MS, work);
  const close = (): Promise<void> => connection.close();
  await inTime(() => connection.workflowService.describeNamespace({ namespace })).catch(async (cause) => {
    await close();
    throw unreachable(settings, cause);
  });

  function thread(id: string, { owner }: { owner?: string } = {}): WorkerThread<Output> {
    const { later, result, read, cancel } = agent.thread(id, { owner });
    // The command is safe by now, and the sweep makes up for a lost wake-up. A throw would have it sent twice.
    const wakeWorker = (): Promise<void> =>
      inTime(() => wake(client, taskQueue, id)).catch((cause) =>
        report(new Error(`The command is stored, but may start late. ${unreachable(settings, cause).message}`), id),
      );
    const waking =
      <Args extends unknown[]>(command: (...args: Args) => Promise<Receipt>) =>
      async (...args: Args): Promise<Receipt> => {
        const receipt = await command(...args);
        await wakeWorker();
        return receipt;
      };
    return {
      id,
      result,
      read,
      send: waking(later.send),
      approve: waking(later.approve),
      deny: waking(later.deny),
      resolve: waking(later.resolve),
      resume: waking(later.resume),
      async cancel() {
        const first = await cancel();
        // A worker that took over from a dead one at that moment has not seen the request.
        const last = first.error?.code === 'busy' ? await cancel() : first;
        // So that a workflow which waits for an expiry ends.
        if (last.status === 'stopped') await wakeWorker();
        return last;
      },
    };
  }
  return { thread, close, [Symbol.asyncDispose]: close };
}
