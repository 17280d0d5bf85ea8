import type { Approval, Call, CallResult, Content, Json, JsonObject, Message, Opaque, Usage } from './messages.ts';

/** `unmarked` may be a write, so it is never repeated, but it never makes a live run wait. */
export type Effect = 'read' | 'idempotent' | 'write' | 'unmarked';

/** What the chart needs to know of a call's tool. */
export type Traits = {
  effect: Effect;
  parallel?: true;
  polls?: true;
  /** A crash leaves no doubt about it, as long as it is entered again. */
  resumable?: true;
  version?: string;
  retries?: number;
  /** The business key. */
  key?: string;
  /** An unknown outcome can be looked up. */
  findable?: true;
};

/** What a person is asked. */
export type Request = {
  kind: 'approval' | 'question' | 'unknown';
  tool: string;
  args: JsonObject;
  question?: string;
  expiresAt?: number;
  /** Set when the running tool asked. The tool gets `state` back with the answer. */
  asker?: { state: Json; soFar?: string };
};

/** A decision that waits for a person. Its id is never reused. */
export type Pending = Omit<Request, 'asker'> & { id: string };

/** What a person said to a request. */
export type Answer = Approval & { approved: boolean; reason?: string; args?: JsonObject; value?: Json; retry?: true };

/** A call with neither `result` nor `request` may run. */
export type Verdict = Traits & { result?: CallResult; request?: Request };

/** A call as it arrives. `result` is set when its arguments could not be read. */
export type NewCall = Pick<Call, 'id' | 'ref' | 'name' | 'args'> & { result?: CallResult };

export type OpenCall = NewCall &
  Verdict & {
    status: 'new' | 'ready' | 'asking' | 'running' | 'settled';
    /** How often it was started, asked about, and retried after a failure. */
    attempt: number;
    asks: number;
    failures: number;
    approval?: Approval;
    answer?: Answer & { state: Json };
    /** What the tool has said that it used. */
    charged?: Usage;
  };

export type ReplyText = { text: string; reasoning?: string; opaque?: Opaque; paused?: true };

/** The step under way. Until its reply ends, it holds only the reads that started early. */
export type Step = { reply: ReplyText | null; calls: OpenCall[] };

/** A write that may or may not have happened. */
export type Doubt = Pick<Traits, 'effect' | 'key' | 'findable'> & {
  id: string;
  /** The write's call, which is another thread's if that one holds the business key. */
  ref: string;
  attempt: number;
  name: string;
  args: JsonObject;
  /** A crash left it, so the step cannot go on until it is settled. */
  halts?: true;
  /** It did happen. That is kept until the step closes, since the model may have replied without knowing. */
  found?: CallResult;
};

/** Of the first `length` messages, the model gets a summary of those before `summarised`, and no results before `trimmed`. */
export type Compaction = { summarised: number; trimmed: number; length: number; summary: string; room: number };

export type StopReason = 'maxSteps' | 'maxToolCalls' | 'noProgress' | 'budget' | 'timeout' | 'cancelled';
export type RunError = { code: string; message: string };

export type Ending =
  { status: 'done'; output?: Json } | { status: 'stopped'; reason: StopReason } | { status: 'failed'; error: RunError };

/** All that a thread's facts add up to. */
export type Thread = {
  owner: string | null;
  messages: Message[];
  compaction: Compaction | null;
  step: Step | null;
  inbox: { id: string; content: Content }[];
  doubts: Doubt[];
  /** Write tools that need approval here, because this thread's source has already run them. */
  askFor: string[];
  /** `note` is the last that a watcher left on one of the run's facts. The chart never reads it. */
  run: { id: string; hasContext: boolean; text: string; steps: number; usage: Usage; note?: string };
  /** What the limits count, from the user's last message. */
  spent: { steps: number; calls: number; tokens: number; cost: number; ms: number };
  /** Steps in a row with nothing new, and with nothing but failures. Pairs count from message `from`. */
  progress: { from: number; stale: number; failing: number };
  wrappingUp: StopReason | null;
  ending: Ending | null;
};

export const NO_USAGE: Usage = {
  inputTokens: 0,
  outputTokens: 0,
  cachedTokens: 0,
  cacheWriteTokens: 0,
  reasoningTokens: 0,
  cost: 0,
};

export const NEW_THREAD: Thread = {
  owner: null,
  messages: [],
  compaction: null,
  step: null,
  inbox: [],
  doubts: [],
  askFor: [],
  run: { id: '', hasContext: false, text: '', steps: 0, usage: NO_USAGE },
  spent: { steps: 0, calls: 0, tokens: 0, cost: 0, ms: 0 },
  progress: { from: 0, stale: 0, failing: 0 },
  wrappingUp: null,
  ending: null,
};

const NO_CALLS: OpenCall[] = [];
export const callsOf = (thread: Thread): OpenCall[] => thread.step?.calls ?? NO_CALLS;
export const callByRef = (thread: Thread, ref: string): OpenCall | undefined =>
  callsOf(thread).find((call) => call.ref === ref);
export const openDoubts = (thread: Thread): Doubt[] => thread.doubts.filter((doubt) => !doubt.found);

const WAITING: CallResult = { status: 'skipped', text: 'Not run yet.' };
export const INTERRUPTED: CallResult = {
  status: 'unknown',
  text: 'The outcome is unknown: the call was interrupted and may have taken effect. Do not repeat it.',
};

/** Whether running it twice could do harm. */
export const isUnrepeatable = ({ effect }: Pick<Traits, 'effect'>): boolean =>
  effect === 'write' || effect === 'unmarked';

/** An open call as the history shows it. */
export function toCall(call: OpenCall): Call {
  const { id, ref, name, args, approval } = call;
  const result = call.result ?? (call.status === 'running' && isUnrepeatable(call) ? INTERRUPTED : WAITING);
  const closed: Call = { id, ref, name, args, result };
  if (approval) closed.approval = approval;
  if (call.effect !== 'read' && call.attempt > 0 && ['ok', 'error', 'unknown'].includes(result.status))
    closed.wrote = true;
  return closed;
}

export function toMessage({ paused: _, ...reply }: ReplyText, calls: OpenCall[]): Message {
  return { role: 'assistant', ...reply, calls: calls.map(toCall) };
}

/** The history with the open step, which a provider accepts in every state. */
export function historyOf({ messages, step }: Thread): Message[] {
  return step?.reply ? messages.concat(toMessage(step.reply, step.calls)) : messages;
}
