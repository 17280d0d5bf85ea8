import type { JsonObject } from '../../../machines/messages.ts';

/** A call as a model sends it. Arguments that are text are not valid JSON. */
export type ScriptCall = { name: string; args: JsonObject | string };

/** One thing that the model, a tool, a person or the process does. `call` counts the script's calls from 0. */
export type Move =
  /** With no calls it is the answer. */
  | { type: 'reply'; calls: ScriptCall[] }
  | { type: 'modelFails'; retryable: boolean }
  | { type: 'returns'; call: number; text: string }
  /** `fails` throws a `ToolError`, and `throws` anything else. */
  | { type: 'fails' | 'throws' | 'timesOut'; call: number }
  | { type: 'approve' | 'deny'; call: number }
  /** The tool's `reconcile` finds this result, or none. */
  | { type: 'reconciles'; call: number; text?: string }
  | { type: 'resolve'; call: number; resolution: { result: string } | { error: string } | { retry: true } }
  /** After a crash, a new process resumes the thread. */
  | { type: 'cancel' | 'crash'; state: string };

/** A run as plain data, which `play` takes through the real agent. */
export type RunScript<Context = unknown> = { context?: Context; moves: Move[] };
