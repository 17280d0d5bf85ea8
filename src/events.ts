import type { AnyActorRef } from 'xstate';
import type { Fact } from '../machines/facts.ts';
import type { CallResult, JsonObject, Usage } from '../machines/messages.ts';
import type { Result } from '../machines/result.ts';
import { callByRef, type Pending, type RunError, type Thread } from '../machines/thread.ts';
import type { ModelRequest } from './model.ts';

/** What a run tells its listeners. The last event is `finish`, also when the run stops to wait. */
export type RunEvent<Output = unknown> =
  | { type: 'state'; state: string }
  | { type: 'request'; provider: string; model: string; request: ModelRequest }
  /** A request, or the call `ref`, waits for its turn at a throttle. */
  | { type: 'queued'; model?: string; tool?: string; ref?: string }
  | { type: 'text'; text: string }
  | { type: 'reasoning'; text: string }
  | { type: 'reply'; text: string; usage: Usage }
  /** A request failed, so the text streamed since `request` is void. */
  | { type: 'error'; error: RunError }
  /** The history was shortened for the model. `usage` is that of the summary, if one was written. */
  | { type: 'compacted'; usage: Usage }
  /** A tool starts running. */
  | { type: 'call'; ref: string; tool: string; args: JsonObject }
  /** A call has its result, whether or not it ran. */
  | { type: 'result'; ref: string; tool: string; args: JsonObject; result: CallResult }
  | { type: 'waiting'; pending: Pending[] }
  | { type: 'finish'; result: Result<Output> };

const FOR_PARENT = ['text', 'error', 'call', 'result', 'waiting'] as const;
type Renamed<Event> = Event extends { type: infer Type extends string }
  ? Omit<Event, 'type'> & { type: `agent.${Type}`; from: string }
  : never;

/** What a parent machine hears from an agent that it invoked or spawned. `from` is that child's id. */
export type ParentEvent = Renamed<Extract<RunEvent, { type: (typeof FOR_PARENT)[number] }>>;

export function tellParent({ _parent: parent, id }: AnyActorRef, event: RunEvent): void {
  if (parent?.getSnapshot().status !== 'active' || !(FOR_PARENT as readonly string[]).includes(event.type)) return;
  parent.send({ ...event, type: `agent.${event.type}`, from: id });
}

export type Listeners<Output = unknown> = {
  /** Gets the reply's text as it streams. */
  onText?: (text: string) => void;
  onEvent?: (event: RunEvent<Output>) => void;
};

/** The event that tells of a fact, if there is one. */
export function eventOf(fact: Fact, before: Thread): RunEvent | undefined {
  if (fact.type === 'model.replied') return { type: 'reply', text: fact.reply.text, usage: fact.usage };
  if (fact.type === 'history.compacted') return { type: 'compacted', usage: fact.usage };
  if (fact.type === 'model.failed') return { type: 'error', error: fact.error };
  if (fact.type !== 'call.settled' && fact.type !== 'call.checked') return undefined;
  const result = fact.type === 'call.settled' ? fact.result : fact.verdict.result;
  const call = callByRef(before, fact.ref) ?? before.doubts.find((doubt) => doubt.ref === fact.ref);
  return result && call && { type: 'result', ref: fact.ref, tool: call.name, args: call.args, result };
}
