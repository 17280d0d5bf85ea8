import { paint, printNote } from './terminal.ts';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Resolves at Ctrl-C or SIGTERM. A second one ends the process at once. */
export async function untilStopped(): Promise<void> {
  const { promise, resolve } = Promise.withResolvers();
  for (const signal of SIGNALS) process.on(signal, resolve);
  await promise;
  for (const signal of SIGNALS) process.off(signal, resolve);
}

/** Prints the inspector's link, and resolves at Ctrl-C. */
export async function serveUntilStopped(url: string): Promise<void> {
  const stopped = untilStopped();
  printNote(`Open ${url}\n${paint('dim', 'Keep the link to yourself. Ctrl-C ends the inspector.')}`);
  await stopped;
}
