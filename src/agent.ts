import type { Content, Message } from '../machines/messages.ts';
import type { Result } from '../machines/result.ts';
import { NEW_THREAD } from '../machines/thread.ts';
import { checkOptions, type Kinds } from './check-options.ts';
import { DRIVE_OPTIONS, type DriveOptions, drive, type Engine, finished, type Start } from './drive.ts';
import type { RunEvent } from './events.ts';
import { mintId } from './ids.ts';
import { withoutUndefined } from './limits.ts';
import { type AgentMachine, firstFacts, machineOf, rebuiltContext } from './machine.ts';
import { type AgentOptions, setUp } from './options.ts';
import type { Infer, Schema } from './schema.ts';
import type { Store } from './store.ts';
import { streamOf } from './stream.ts';
import { type AgentThread, type ThreadOptions, threadOf } from './thread.ts';
import { listThreads, type ThreadQuery, type ThreadSummary } from './thread-state.ts';
import type { Watcher } from './watch.ts';

export type RunOptions<Context = unknown, Output = undefined> = DriveOptions<Output> & {
  /** Reaches tools and the policy, and never the model, the journal or an inspector. */
  context?: Context;
  owner?: string;
  /** An earlier history to go on from. */
  messages?: readonly Message[];
};

export type Agent<Context = unknown, Output = undefined> = {
  /** What the agent was made from. */
  options: AgentOptions<Context>;
  /** A plain XState machine, whose output is the run's result. */
  machine: AgentMachine<Context, Output>;
  /** Runs until the agent ends or waits for a person. It throws only for a mistake in the calling program. */
  run(prompt: Content, options?: RunOptions<Context, Output>): Promise<Result<Output>>;
  /** The same run as its events. Leaving the loop cancels it. */
  stream(prompt: Content, options?: RunOptions<Context, Output>): AsyncIterable<RunEvent<Output>>;
  /** A conversation that outlives its runs. It is stored with its first message. */
  thread(id: string, options?: ThreadOptions<Context>): AgentThread<Output>;
  /** The stored threads, latest change first. */
  threads(query?: ThreadQuery): Promise<ThreadSummary[]>;
  /** Where the threads live: `options.store`, or the agent's own memory. */
  store: Store;
  /** Has a watcher join every run from now on, until the function that this gives is called. */
  watch(watcher: Watcher): () => void;
  /** A new agent with some options changed. Limits are merged, and the store and watchers are kept. */
  with(changes: Partial<Omit<AgentOptions<Context>, 'output'>>): Agent<Context, Output>;
};

const RUN_OPTIONS: Kinds<RunOptions> = { context: [], owner: [], messages: [], ...DRIVE_OPTIONS };

async function run(
  engine: Engine,
  prompt: Content,
  options: RunOptions<unknown, unknown> = {},
): Promise<Result<unknown>> {
  checkOptions('A run', options, RUN_OPTIONS);
  const { context, owner, messages } = options;
  const threadId = mintId();
  const start: Start = {
    threadId,
    position: 0,
    thread: NEW_THREAD,
    facts: firstFacts(engine, { prompt, messages, owner, context }),
    context: (thread) => context ?? rebuiltContext(engine, threadId, thread),
    isUnnamed: true,
  };
  return finished((await drive(engine, start, options)).result, options);
}

/** Makes an agent. A wrong option is refused here, at once. */
export function createAgent<Context = unknown, const Output extends Schema | undefined = undefined>(
  // TypeScript infers all type arguments or none. This impossible schema puts the cure into its error.
  options: AgentOptions<Context, Output | { 'Write createAgent<Context, typeof output>': never }>,
): Agent<Context, Output extends Schema ? Infer<Output> : undefined> {
  const setup = setUp(options as AgentOptions);
  const engine: Engine = { ...setup, machine: machineOf(setup), contexts: new Map() };
  const agent: Agent<unknown, unknown> = {
    options: options as AgentOptions,
    machine: engine.machine as never,
    run: (prompt, runOptions) => run(engine, prompt, runOptions),
    stream: (prompt, runOptions) => streamOf((streamed) => run(engine, prompt, streamed), runOptions),
    thread: (id, options = {}) => {
      checkOptions('A thread', options, { owner: [], context: [], asParent: [] });
      return threadOf(engine, id, { ...options });
    },
    threads: (query) => listThreads(engine.store, query),
    store: engine.store,
    watch(watcher) {
      setup.watchers.add(watcher);
      return () => setup.watchers.delete(watcher);
    },
    with: (changes) => {
      const limits = { ...options.limits, ...withoutUndefined(changes.limits ?? {}) };
      const copy = createAgent({ ...agent.options, store: engine.store, ...withoutUndefined(changes), limits });
      for (const watcher of setup.watchers) copy.watch(watcher);
      return copy as never;
    },
  };
  return agent as never;
}
