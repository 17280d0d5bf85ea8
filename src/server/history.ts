// The messages that a client may see. Fields are picked, so that a new one stays private.
import type { Call, CallResult, Message } from '../../machines/messages.ts';
import { INTERRUPTED } from '../../machines/thread.ts';

/** These results quote what a tool threw. */
const HIDDEN: Partial<Record<CallResult['status'], CallResult>> = {
  error: { status: 'error', text: 'The call failed.' },
  unknown: INTERRUPTED,
};

function publicCall({ id, ref, name, args, result, approval }: Call): Call {
  return { id, ref, name, args, result: HIDDEN[result.status] ?? result, ...(approval && { approval }) };
}

const publicMessages = (messages: readonly Message[]): Message[] =>
  messages
    .filter((message) => !(message.role === 'user' && message.note))
    .map((message) =>
      message.role === 'user'
        ? message
        : { role: 'assistant', text: message.text, calls: message.calls.map(publicCall) },
    );

function beginsWith(messages: readonly Message[], start: readonly Message[]): boolean {
  if (messages === start) return true;
  for (let at = 0; at < start.length; at++) if (messages[at] !== start[at]) return false;
  return true;
}

/** A thread's messages at one moment. It builds on the moment before, so a step late in a long thread costs no more. */
export class History {
  length: number;
  #source: readonly Message[];
  /** Later histories add to this same list, of which the first `#closedCount` are ours. */
  #closed: Message[];
  #closedCount: number;
  #open: Message[];

  /** `open` are the messages that may still change: the step under way, and the inbox. */
  constructor(closed: readonly Message[] = [], open: readonly Message[] = [], before?: History) {
    // Only a late result changes a closed message.
    const grown = before && before.#closedCount > 0 && beginsWith(closed, before.#source) ? before : undefined;
    this.#source = closed;
    this.#closed = grown ? grown.#closed : [];
    for (const message of publicMessages(closed.slice(grown ? grown.#source.length : 0))) this.#closed.push(message);
    this.#closedCount = this.#closed.length;
    this.#open = publicMessages(open);
    this.length = this.#closedCount + this.#open.length;
  }

  /** How many messages at the start are sure to be as they were in an earlier history. */
  sharedWith(earlier: History | undefined): number {
    return earlier && earlier.#closed === this.#closed ? earlier.#closedCount : 0;
  }

  /** `start` is 0, or what `sharedWith` gave. */
  from(start: number): Message[] {
    return this.#closed.slice(start, this.#closedCount).concat(this.#open);
  }
}
