import type { Json, JsonObject, Message, Usage } from '../machines/messages.ts';
import type { Answer, Request } from '../machines/thread.ts';
import type { Agent } from './agent.ts';
import type { PastCall } from './policy.ts';
import type { Infer, Schema } from './schema.ts';
import type { Store } from './store.ts';
import type { Traffic } from './traffic.ts';
import type { Watcher } from './watch.ts';

/** What a running tool asks a person. `state` comes back with the answer, in whichever process gets it. */
export type Question = Partial<Pick<Request, 'kind' | 'tool' | 'args' | 'question'>> & {
  state?: Json;
  /** What the tool has done so far. The model is told this if the question is withdrawn. */
  soFar?: string;
};

/** What `ask` gives, for the tool to return. */
export class Asked {
  question: Question;
  constructor(question: Question) {
    this.question = question;
  }
}

export type ToolCall<Context = unknown> = {
  /** Our id for this call, which is never reused. */
  ref: string;
  /** The thread's earlier calls, with their whole results, whatever compaction hides from the model. */
  readonly calls: PastCall[];
  /** The business key, or else a key that is unique to this call. It is the same on every attempt. */
  key: string;
  /** Aborted on a timeout or a cancel. */
  signal: AbortSignal;
  context: Context;
  threadId: string;
  owner: string | undefined;
  /** `return ask(…)` before any side effect. The run waits, and the tool is entered again with `answer`. */
  ask(question: string | Question): Asked;
  answer: (Answer & { state: Json }) | undefined;
  /** What an agent that this call runs takes over from the run. */
  readonly inherits: {
    store: Store;
    watchers: ReadonlySet<Watcher>;
    maxTokens?: number;
    maxCost?: number;
    /** Set by an eval: gives the agent to run in place of the tool's own. */
    adapt?(agent: Agent): Agent;
  };
  /** Counts a model's use against the run's budget. `total` is all that this call has used, over all its attempts. */
  charge(total: Usage): void;
};

/** What a model can call. The `in` marks keep the error short when a tool needs another context than its agent's. */
export interface Tool<in Args = JsonObject, in Context = unknown> extends Traffic {
  description: string;
  input: Schema;
  /** The JSON Schema to show the model, for a Standard Schema that cannot describe itself. */
  parameters?: JsonObject;
  /** Left out, the tool is taken for a write that must never be repeated. */
  effect?: 'read' | 'idempotent' | 'write';
  /** Lets a write overlap with reads and with other such writes. */
  parallel?: boolean;
  /** Repeated calls with the same result count as progress. */
  polls?: boolean;
  /** A write that keeps its own journal under its `key`, and so is entered again after a crash. */
  resumable?: boolean;
  /** The agent that this tool runs. It promises to do nothing else, and to apply `inherits.adapt` to it. */
  agent?: Agent;
  /** An approval that was given under another version is asked for again. */
  version?: string;
  timeoutMs?: number;
  /** Further attempts after a failure. Only for reads and idempotent tools. */
  retries?: number;
  approval?: boolean | ((args: Args, call: { context: Context }) => boolean | Promise<boolean>);
  /** Whether this caller may use the tool. If not, it is not offered and cannot run. */
  available?: (call: { context: Context }) => boolean;
  /** A business key. Across all threads, at most one call with this key succeeds. */
  key?: (args: Args, call: { context: Context }) => string;
  run: (args: Args, call: ToolCall<Context>) => unknown;
  /** Runs in place of `run` while the breaker is open. For a read, also when `run` and its retries have failed. */
  fallback?: (args: Args, call: ToolCall<Context>) => unknown;
  /** Told when what the tool asked is withdrawn, so that it will not be entered again. A crash can lose this. */
  withdraw?: (call: Pick<ToolCall, 'ref' | 'threadId'> & { store: Store }) => unknown;
  /** Looks for the result of a call whose outcome is unknown, and gives `undefined` if there is none. */
  reconcile?: (args: Args, call: Pick<ToolCall<Context>, 'key' | 'signal' | 'context'>) => unknown;
}

interface ToolOptions<Input extends Schema, Context> extends Tool<Infer<Input>, Context> {
  input: Input;
}

/** A tool with any arguments. */
export type AnyTool<Context = unknown> = Tool<never, Context>;

export type Tools<Context = unknown> = Record<string, AnyTool<Context>>;

/** Tools that can change while the agent runs. */
export type Toolset<Context = unknown> = {
  /** Asked before each request and call. Give the same object for as long as nothing has changed. */
  list(): Tools<Context> | Promise<Tools<Context>>;
  /** The names to send the model, all by default. The others can still be called. */
  offer?(turn: { context: Context; messages: readonly Message[] }): string[];
  /** For whoever made the toolset to call. An agent never does. */
  close?(): Promise<void>;
};

/** Defines a tool, with the types of its arguments taken from `input`. */
export function tool<const Input extends Schema, Context = unknown>(
  definition: ToolOptions<Input, Context>,
): Tool<Infer<Input>, Context> {
  return definition;
}
