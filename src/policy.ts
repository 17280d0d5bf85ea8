import type { Approval, CallResult, JsonObject } from '../machines/messages.ts';
import { callsOf, type Effect, type Thread } from '../machines/thread.ts';

/** An earlier call of the thread. `pending` is one from the same reply that has no result yet. */
export type PastCall = {
  /** Given to tools. A policy does without, so that `check` can ask it the same. */
  ref?: string;
  tool: string;
  args: JsonObject;
  status: CallResult['status'] | 'pending';
  /** The result's text, once there is one. */
  result?: string;
  approval?: Approval;
};

export type PolicyInput<Context = unknown> = {
  tool: string;
  /** As the model sent them, after they passed the tool's schema. */
  args: JsonObject;
  effect: Effect;
  context: Context;
  /** The thread's calls before this one, oldest first. */
  readonly calls: PastCall[];
};

export type Permission = 'allow' | 'ask' | 'deny' | { deny: string };

/** Asked when a call is validated, and again when it starts. A policy that throws denies. */
export type Policy<Context = unknown> = (call: PolicyInput<Context>) => Permission | Promise<Permission>;

/** The thread's calls up to the one with this ref. */
export function callsBefore(thread: Thread, ref?: string, withRefs = false): PastCall[] {
  const closed = thread.messages.flatMap((message) => (message.role === 'assistant' ? message.calls : []));
  const open = callsOf(thread);
  const end = open.findIndex((call) => call.ref === ref);
  return [...closed, ...(end < 0 ? open : open.slice(0, end))].map(({ ref, name, args, result, approval }) => ({
    ...(withRefs && { ref }),
    tool: name,
    args,
    status: result?.status ?? 'pending',
    ...(result && { result: result.text }),
    ...(approval && { approval }),
  }));
}
