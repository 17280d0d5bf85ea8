import type { Call, Message } from '../../machines/messages.ts';
import type { Pending } from '../../machines/thread.ts';
import type { ChatState } from './chat.ts';

/** A server with nothing to say sends a comment this often, so that silence means a lost connection. */
export const KEEP_ALIVE_MS = 15_000;

/** A message that is new or changed, or one changed call of a message. */
export type Edit = { at: number; message: Message } | { at: number; index: number; call: Call };

/** What changed in a thread since the last update. The first update of a connection holds everything. */
export type Update = {
  /** How many messages there are now, and how they differ. */
  history?: { length: number; edits: Edit[] };
  /** Replaces the streaming reply. */
  text?: string;
  /** Goes on the end of the streaming reply. */
  delta?: string;
  state?: string;
  standing?: Pick<ChatState, 'status' | 'reason' | 'error'> & { pending: Pending[] };
};
