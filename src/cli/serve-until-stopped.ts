import { paint, printNote } from './terminal.ts';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Prints a server's link, and resolves at Ctrl-C. A second one ends the process at once. */
export async function serveUntilStopped(url: string): Promise<void> {
  const { promise, resolve } = Promise.withResolvers();
  for (const signal of SIGNALS) process.on(signal, resolve);
  printNote(`Open ${url}\n${paint('dim', 'Keep the link to yourself. Ctrl-C ends the inspector.')}`);
  await promise;
  for (const signal of SIGNALS) process.off(signal, resolve);
}
