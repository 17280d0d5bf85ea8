import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

export const CTRL_C = Symbol('Ctrl-C');
export const CTRL_D = Symbol('Ctrl-D');
export type Typed = string | typeof CTRL_C | typeof CTRL_D;

const DRAIN_MS = 50;

/** Whether a person can both see a question and answer it. */
export const hasTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** Drops what was typed or pasted earlier, which cannot be the answer to a question that was not yet shown. */
export async function dropTypeAhead(): Promise<void> {
  process.stdin.setRawMode(true).resume();
  await sleep(DRAIN_MS);
  process.stdin.pause().setRawMode(false);
}

/** Reads a line from the terminal. Lines that are pasted together are one answer. */
export async function prompt(label: string, history: string[] = []): Promise<Typed> {
  using terminal = createInterface({ input: process.stdin, output: process.stderr, prompt: label, history });
  const { promise, resolve } = Promise.withResolvers<Typed>();
  const lines: string[] = [];
  terminal.on('line', (line) => {
    lines.push(line);
    setImmediate(() => resolve([...lines, terminal.line].join('\n').trim()));
  });
  terminal.on('SIGINT', () => resolve(CTRL_C));
  terminal.on('close', () => setImmediate(resolve, CTRL_D));
  terminal.prompt();
  const typed = await promise;
  if (typeof typed !== 'string' || terminal.line) process.stderr.write('\n');
  return typed;
}
