// Sizes in tokens, estimated on the high side: one for every three bytes of UTF-8.
import type { Message } from './messages.ts';

const IMAGE = 1500;
const FRAMING = 15;

export const tokensIn = (text: string): number =>
  Math.ceil((3 * text.length - 2 * text.replace(/[^ -~\s]+/g, '').length) / 3);

function weigh(message: Message): number {
  if (message.role === 'user') {
    const parts = typeof message.content === 'string' ? [{ text: message.content }] : message.content;
    return parts.reduce((sum, part) => sum + ('text' in part ? tokensIn(part.text) : IMAGE), FRAMING);
  }
  return message.calls.reduce(
    (sum, { name, args, result }) =>
      sum + 2 * FRAMING + tokensIn(name + JSON.stringify(args) + result.text) + IMAGE * (result.images?.length ?? 0),
    FRAMING + tokensIn(message.text + (message.reasoning ?? '')),
  );
}

const weights = new WeakMap<Message, number>();

export function tokensOf(messages: readonly Message[]): number {
  let sum = 0;
  for (const message of messages) {
    if (!weights.has(message)) weights.set(message, weigh(message));
    sum += weights.get(message) as number;
  }
  return sum;
}

/** The start of a text, in about this many tokens, and then `notice` if anything was left out. */
export function clip(text: string, tokens: number, notice = '…'): string {
  if (tokensIn(text) <= tokens + tokensIn(notice)) return text;
  let start = text.slice(0, 3 * tokens);
  while (tokensIn(start) > tokens) start = start.slice(0, Math.floor(start.length * 0.8));
  return start.toWellFormed() + notice;
}
