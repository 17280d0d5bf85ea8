import { pendingOf, toPending } from './calls.ts';
import type { Message, Usage } from './messages.ts';
import { historyOf, openDoubts, type Pending, type RunError, type StopReason, type Thread } from './thread.ts';

type Outcome<Output> =
  | { status: 'done'; output: Output; reason?: undefined; error?: undefined }
  | { status: 'waiting'; output?: undefined; reason?: undefined; error?: undefined }
  | { status: 'stopped'; output?: undefined; reason: StopReason; error?: undefined }
  | { status: 'failed'; output?: undefined; reason?: undefined; error: RunError };

/** How a run ended, or what it waits for. */
export type Result<Output = undefined> = Outcome<Output> & {
  threadId: string;
  /** The text of the run's last reply. */
  text: string;
  pending: Pending[];
  /** Writes that may or may not have happened, whether or not the run waits for them. */
  unknown: Pending[];
  messages: Message[];
  usage: Usage;
  steps: number;
  /** Set when a decision changed nothing, and says why. */
  ignored?: string;
};

export function resultOf(threadId: string, thread: Thread): Result<unknown> {
  const { text, usage, steps } = thread.run;
  return {
    ...((thread.ending ?? { status: 'waiting' }) as Outcome<unknown>),
    threadId,
    text,
    pending: pendingOf(thread),
    unknown: openDoubts(thread).map(toPending),
    messages: historyOf(thread).slice(),
    usage: { ...usage },
    steps,
  };
}
