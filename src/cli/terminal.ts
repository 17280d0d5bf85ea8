import { styleText } from 'node:util';
import { spellOut } from '../visible.ts';
import { withoutStorePasswords } from './store-address.ts';

/** Controls other than tab and newline, line separators, and the marks that reorder text. */
const UNSAFE = /[[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]--[\t\n]]/gv;

export const timestamp = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, '');

/** Spells out characters that would drive a terminal. The escapes are JSON's, so JSON text keeps its meaning. */
export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, spellOut);
}

/** The start of a text as one printable line, so that it cannot pose as other lines. */
export function excerpt(text: string, length: number): string {
  const start = text.slice(0, length).toWellFormed().replace(/\s+/g, ' ').trim();
  return printable(start) + (text.length > length ? '…' : '');
}

/** Colours text for standard error, unless that is no terminal or `NO_COLOR` is set. */
export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return styleText(style, text, { stream: process.stderr });
}

/** Writes a line to standard error, where everything but the answer goes. */
export function printNote(line = ''): void {
  process.stderr.write(`${line}\n`);
}

export function printError(message: string): void {
  printNote(`${paint('red', 'error:')} ${printable(withoutStorePasswords(message))}`);
}

/** Writes what the command was asked for to standard output. */
export function printAnswer(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}
