import type { Json, JsonObject } from '../machines/messages.ts';
import type { Answer, Request } from '../machines/thread.ts';
import type { Infer, Schema } from './schema.ts';

/** What a running tool asks a person. `state` comes back with the answer, in whichever process gets it. */
export type Question = Partial<Pick<Request, 'kind' | 'tool' | 'args' | 'question'>> & { state?: Json };

/** What `ask` gives, for the tool to return. */
export class Asked {
  question: Question;
  constructor(question: Question) {
    this.question = question;
  }
}

export type ToolCall<Context = unknown> = {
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
};

/** What a model can call. The `in` marks keep the error short when a tool needs another context than its agent's. */
export interface Tool<in Args = JsonObject, in Context = unknown> {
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
  timeoutMs?: number;
  /** Further attempts after a failure. Only for reads and idempotent tools. */
  retries?: number;
  approval?: boolean | ((args: Args, call: { context: Context }) => boolean | Promise<boolean>);
  /** Whether this caller may use the tool. If not, it is not offered and cannot run. */
  available?: (call: { context: Context }) => boolean;
  /** A business key. Across all threads, at most one call with this key succeeds. */
  key?: (args: Args, call: { context: Context }) => string;
  run: (args: Args, call: ToolCall<Context>) => unknown;
  /** Looks for the result of a call whose outcome is unknown, and gives `undefined` if there is none. */
  reconcile?: (args: Args, call: Pick<ToolCall<Context>, 'key' | 'signal' | 'context'>) => unknown;
}

interface ToolOptions<Input extends Schema, Context> extends Tool<Infer<Input>, Context> {
  input: Input;
}

/** A tool with any arguments. */
export type AnyTool<Context = unknown> = Tool<never, Context>;

/** Defines a tool, with the types of its arguments taken from `input`. */
export function tool<const Input extends Schema, Context = unknown>(
  definition: ToolOptions<Input, Context>,
): Tool<Infer<Input>, Context> {
  return definition;
}
