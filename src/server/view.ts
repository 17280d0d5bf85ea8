// All that a client may know of a thread. Fields are picked, so that a new one stays private.
import type { Message } from '../../machines/messages.ts';
import { callsOf, type Pending, type Thread } from '../../machines/thread.ts';
import type { ChatState } from '../client/chat.ts';
import type { Update } from '../client/protocol.ts';
import type { Loaded } from '../replay.ts';
import { stateOf } from '../thread-state.ts';
import { History } from './history.ts';

export type View = {
  /** `undefined` while there is no such thread. */
  owner: string | null | undefined;
  history: History;
  /** How many messages come before those that the model has yet to read. */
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
  history: new History(),
  read: 0,
  openCalls: new Set(),
  pending: [],
  standing: { status: 'idle', pending: [] },
  state: 'start',
};

function guessState({ ending, step }: Thread, pending: Pending[]): ChatState['state'] {
  if (ending) return 'finish';
  if (pending.length > 0) return pending.every(({ kind }) => kind === 'unknown') ? 'reconcile' : 'approve';
  return step?.reply ? 'execute' : 'think';
}

export function viewOf(threadId: string, loaded: Loaded, before: View): View {
  if (loaded.position === 0) return NO_THREAD;
  // With the closed messages left out, none is copied, and `messages` is the step under way.
  const rest = { ...loaded, thread: { ...loaded.thread, messages: [] } };
  const { owner, messages, inbox, status, pending, reason, error, output } = stateOf(threadId, rest);
  const unread = inbox.map((content): Message => ({ role: 'user', content }));
  const history = new History(loaded.thread.messages, [...messages, ...unread], before.history);
  const open = callsOf(loaded.thread).filter((call) => !call.result);
  return {
    owner,
    history,
    read: history.length - unread.length,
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
