import { styleText } from 'node:util';

/** Controls other than tab and newline, line separators, and the marks that reorder text. */
const UNSAFE = /[[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]--[\t\n]]/gv;

/** Also all that shows as nothing or passes for a space. */
const UNSEEN = /[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]--[ ]]/gv;

const spellOut = (char: string): string =>
  char
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');

/** One line in which every character can be seen, for what a person must check. */
export const visible = (text: string): string => text.replace(UNSEEN, spellOut);

/** JSON in which every character can be seen. It parses to the same value. */
export const visibleJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).split('\n').map(visible).join('\n');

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
  printNote(`${paint('red', 'error:')} ${printable(message)}`);
}

/** Writes what the command was asked for to standard output. */
export function printAnswer(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}
