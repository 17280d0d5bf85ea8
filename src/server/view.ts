// All that a client may know of a thread. Fields are picked, so that a new one stays private.
import type { Call, CallResult, Message } from '../../machines/messages.ts';
import { callsOf, INTERRUPTED, type Pending, type Thread } from '../../machines/thread.ts';
import type { ChatState } from '../client/chat.ts';
import type { Update } from '../client/protocol.ts';
import type { Loaded } from '../replay.ts';
import { stateOf } from '../thread-state.ts';

export type View = {
  /** `undefined` while there is no such thread. */
  owner: string | null | undefined;
  messages: readonly Message[];
  /** How many of `messages` come before those that the model has yet to read. */
  read: number;
  /** The calls whose `result` is only a stand-in so far. */
  openCalls: ReadonlySet<string>;
  standing: NonNullable<Update['standing']>;
  /** The open requests, also before the run has stopped to wait for them. */
  pending: Pending[];
  /** A guess from the journal, which holds no states. */
  state: string;
  output?: unknown;
};

export const NO_THREAD: View = {
  owner: undefined,
  messages: [],
  read: 0,
  openCalls: new Set(),
  pending: [],
  standing: { status: 'idle', pending: [] },
  state: 'start',
};

/** These results quote what a tool threw. */
const HIDDEN: Partial<Record<CallResult['status'], CallResult>> = {
  error: { status: 'error', text: 'The call failed.' },
  unknown: INTERRUPTED,
};

function publicCall({ id, ref, name, args, result, approval }: Call): Call {
  return { id, ref, name, args, result: HIDDEN[result.status] ?? result, ...(approval && { approval }) };
}

const shown = new WeakMap<Message, Message>();

function publicMessage(message: Message): Message {
  if (message.role === 'user') return message;
  const known = shown.get(message) ?? { role: 'assistant', text: message.text, calls: message.calls.map(publicCall) };
  shown.set(message, known);
  return known;
}

function guessState({ ending, step }: Thread, pending: Pending[]): ChatState['state'] {
  if (ending) return 'finish';
  if (pending.length > 0) return pending.every(({ kind }) => kind === 'unknown') ? 'reconcile' : 'approve';
  return step?.reply ? 'execute' : 'think';
}

export function viewOf(threadId: string, loaded: Loaded): View {
  if (loaded.position === 0) return NO_THREAD;
  const { owner, messages, inbox, status, pending, reason, error, output } = stateOf(threadId, loaded);
  const read = messages.filter((message) => !(message.role === 'user' && message.note)).map(publicMessage);
  const open = callsOf(loaded.thread).filter((call) => !call.result);
  return {
    owner,
    messages: [...read, ...inbox.map((content): Message => ({ role: 'user', content }))],
    read: read.length,
    openCalls: new Set(open.map(({ ref }) => ref)),
    standing: {
      status,
      // A request is shown once the run waits, which is when it can be decided.
      pending: status === 'running' ? [] : pending,
      ...(reason && { reason }),
      ...(error && { error: { code: 'failed', message: 'The agent could not answer. Try again.' } }),
    },
    pending,
    state: guessState(loaded.thread, pending),
    output,
  };
}
