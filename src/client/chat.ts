import type { Resolution } from '../../machines/events.ts';
import type { Content, Json, JsonObject, Message } from '../../machines/messages.ts';
import type { Pending, RunError, StopReason } from '../../machines/thread.ts';

/** A conversation as a page shows it. What has not changed keeps its identity, above all each of `messages`. */
export type ChatState = {
  /** The history, with the step under way and the messages that the model has yet to read. */
  messages: readonly Message[];
  /** The reply that is streaming. It is empty once that reply is in `messages`. */
  text: string;
  /** The state of the chart, such as `think` or `approve`. */
  state: string;
  /** `idle`: the thread has no message yet. `connecting`: its history has not arrived yet. */
  status: 'connecting' | 'idle' | 'running' | 'interrupted' | 'waiting' | 'done' | 'stopped' | 'failed';
  pending: readonly Pending[];
  reason?: StopReason;
  /** Why the run failed, or why the last action did. */
  error?: RunError;
};

/** None of these rejects. Each resolves once it has been handed over, and a failure shows as `error`. */
export type ChatActions = {
  send(content: Content): Promise<void>;
  approve(id: string, options?: { args?: JsonObject; value?: Json }): Promise<void>;
  deny(id: string, reason?: string): Promise<void>;
  resolve(id: string, resolution: Resolution): Promise<void>;
  resume(): Promise<void>;
  cancel(): Promise<void>;
};

/** One thread, in the page or on a server. Making one does nothing; it follows its thread while it has subscribers. */
export type Chat = ChatActions & {
  subscribe(listener: () => void): () => void;
  getSnapshot(): ChatState;
};
