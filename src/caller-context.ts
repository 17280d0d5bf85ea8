import type { Thread } from '../machines/thread.ts';
import { messageOf, RunFailure } from './errors.ts';
import type { Setup } from './options.ts';
import type { RunSetup } from './run.ts';

/** Whether a run begins with a context: one that was given, or one that the agent makes for the owner. */
export const expectsContext = (setup: Setup, given: unknown, owner?: string | null): boolean =>
  given != null || (owner != null && setup.context !== undefined);

/** The requester's context. A run that began with one does not go on without it. */
export async function contextOf(options: Pick<RunSetup, 'context' | 'threadId'>, thread: Thread): Promise<unknown> {
  const missing = (why: string): RunFailure =>
    new RunFailure('noContext', `The context of the caller who began thread "${options.threadId}" ${why}`);
  let context: unknown;
  try {
    context = await options.context(thread);
  } catch (error) {
    throw missing(`could not be rebuilt: ${messageOf(error)}`);
  }
  if (context != null || !thread.run.hasContext) return context;
  throw missing('is not known here. Give the thread an owner, and the agent a `context` function that rebuilds it.');
}
