import type { Fact } from './facts.ts';
import type { CallResult, Content, Json, JsonObject, Usage } from './messages.ts';
import type { Compaction, NewCall, ReplyText, RunError, Thread, Verdict } from './thread.ts';

/** What became of a write whose outcome was unknown. */
export type Resolution = { result: Json } | { error: string } | { retry: true };

/** What a person can tell a run. `at` is in milliseconds since 1970. */
export type UserEvent =
  | { type: 'user.wrote'; content: Content; id?: string }
  | { type: 'user.approved'; id: string; by?: string; at?: number; args?: JsonObject; value?: Json }
  | { type: 'user.denied'; id: string; by?: string; at?: number; reason?: string }
  | { type: 'user.resolved'; id: string; by?: string; resolution: Resolution }
  /** `unstarted` names the started calls whose tools were not entered, for a chart with no agent to tell it. */
  | { type: 'user.cancelled'; unstarted?: string[] };

export type Failure = RunError & { retryable: boolean; retryAfterMs?: number };

/** What became of a reply with no calls: its parsed `output`, or the `problem` that keeps it from being one. */
export type OutputCheck = { output?: Json; problem?: string };

/** What effects report. A call's events name its attempt, so that a stale one is ignored. */
type EffectEvent =
  | { type: 'model.replied'; reply: ReplyText; calls: NewCall[]; usage: Usage; overhead?: number }
  | { type: 'history.compacted'; compaction: Compaction; usage: Usage }
  | { type: 'model.failed'; failure: Failure; usage?: Usage; text?: string }
  | { type: 'call.streamed'; call: NewCall; verdict: Verdict }
  | ({ type: 'reply.checked'; verdicts: Record<string, Verdict> } & OutputCheck)
  | { type: 'call.settled'; ref: string; attempt: number; result: CallResult }
  | { type: 'call.deferred'; ref: string; attempt: number; verdict: Verdict; keyHolder?: string }
  | { type: 'call.charged'; ref: string; total: Usage }
  | { type: 'doubt.searched'; ref: string; result?: CallResult }
  | { type: 'approval.expired'; id: string }
  | { type: 'step.saved' }
  | { type: 'backoff.ended' }
  | { type: 'clock.ticked'; ms: number }
  | { type: 'journal.grew'; facts: Fact[] }
  | { type: 'run.broke'; error: RunError }
  | { type: 'run.restored' }
  | { type: 'thread.recalled'; thread: Thread; facts: Fact[]; settings: Settings };

export type MachineEvent = UserEvent | EffectEvent;
export type EventOf<Type extends MachineEvent['type']> = Extract<MachineEvent, { type: Type }>;

/** What the guards read of an agent's options. No limit is `null`, since JSON has no Infinity. */
export type Settings = {
  maxSteps: number;
  maxToolCalls: number;
  noProgress: number;
  maxTokens: number | null;
  maxCost: number | null;
  timeoutMs: number | null;
  wrapUp: boolean;
  /** For each model, its window in tokens. */
  windows: (number | null)[];
  /** The tokens that instructions and tools take. */
  overhead: number;
};

/** The machine's context: the thread, and what matters only to this process. */
export type Context = Thread & {
  threadId: string;
  settings: Settings;
  /** Which model is in use, how often it has failed in a row, and why. */
  model: number;
  failures: number;
  failure: Failure | null;
  /** The overhead of the last request, where tools can change, and the room that a provider's refusal showed. */
  overhead: number | null;
  learntRoom: number | null;
  /** The doubts that were looked up, and the one being looked up now. */
  searched: string[];
  searching: string | null;
  /** What the user said while the thread was being recalled. */
  deferred: UserEvent[];
};
