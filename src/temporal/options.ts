import { loadClientConnectConfig } from '@temporalio/envconfig';
import type { Agent } from '../agent.ts';
import type { Kinds } from '../check-options.ts';
import { messageOf } from '../errors.ts';
import { readName } from '../input.ts';
import { type OnError, type Report, reportTo } from '../server/report.ts';

export type TemporalOptions = {
  /** `agentchart` by default. Each agent needs a task queue and a store of its own. */
  taskQueue?: string;
  /** As `host:port`. By default, this and the namespace, API key and TLS come from Temporal's variables and file. */
  address?: string;
  namespace?: string;
  /** Hears what is kept out of Temporal: why a run or a wake-up failed. By default `console.error`. */
  onError?: OnError;
};

export const OPTIONS: Kinds<TemporalOptions> = {
  taskQueue: ['text'],
  address: ['text'],
  namespace: ['text'],
  onError: ['a function'],
};

export type Settings = Required<ReturnType<typeof loadClientConnectConfig>> & { taskQueue: string; report: Report };

export function readOptions({ store }: Pick<Agent, 'store'>, options: TemporalOptions): Settings {
  if (store.inMemory) {
    throw new TypeError('Workers share threads through a store. Give the agent one, such as postgres(…) or sqlite(…).');
  }
  const { taskQueue = 'agentchart', onError } = options;
  // Temporal would take an empty TEMPORAL_API_KEY for a key, and turn TLS on.
  const variables = Object.entries(process.env)
    .map(([name, value = '']) => [name, value.trim()])
    .filter(([, value]) => value);
  const { connectionOptions, namespace } = loadClientConnectConfig({ overrideEnvVars: Object.fromEntries(variables) });
  const address = options.address ?? connectionOptions.address ?? 'localhost:7233';
  // The address is not repeated, since one that is wrong in this way may hold a password.
  if (!/^[^\s/@]+$/.test(address)) throw new TypeError("Temporal's address is host:port, with no scheme or user.");
  return {
    connectionOptions: { ...connectionOptions, address },
    namespace: options.namespace ?? namespace ?? 'default',
    taskQueue: readName('A task queue', taskQueue),
    report: reportTo(onError),
  };
}

/** The cause is told and not attached, since gRPC repeats a key that it cannot send. */
export function unreachable({ connectionOptions: { address, apiKey }, namespace }: Settings, cause: unknown): Error {
  const words = messageOf((cause as Error).cause ?? cause);
  const why = typeof apiKey === 'string' ? words.replaceAll(apiKey, '[key]') : words;
  return new Error(
    `Cannot use Temporal at ${address}, namespace "${namespace}". Check the server and the TEMPORAL_* variables. ${why}`,
  );
}
