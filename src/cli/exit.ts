/** The command's exit codes. A run's status is the name of its code. */
export const EXIT = { done: 0, failed: 1, misuse: 2, stopped: 3, waiting: 4, ignored: 5, terminated: 143 };

/** A mistake that the person at the keyboard can mend. Its message names the cause and the cure. */
export class UsageError extends Error {
  override name = 'UsageError';
}

export const messageOf = (error: unknown): string => (Error.isError(error) ? error.message : String(error));

/** The library throws only for a caller's mistake, and here its caller is a flag or a file. */
export async function blameUser<T>(work: () => T | Promise<T>, source?: string): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw new UsageError(source ? `${source}: ${messageOf(cause)}` : messageOf(cause), { cause });
  }
}
