// Checks what a caller passes in, once, so that the rest can trust it.
import type { Content, Message } from '../machines/messages.ts';
import { asImage } from './images.ts';

export function readContent(content: Content): Content {
  if (typeof content === 'string' && content.trim() !== '') return content.toWellFormed();
  if (!Array.isArray(content) || content.length === 0) {
    throw new TypeError('A message must be text that is not blank, or a list of text and image parts.');
  }
  return content.map((part, at) => {
    if (part?.type === 'text' && typeof part.text === 'string') return { type: 'text', text: part.text.toWellFormed() };
    const image = asImage(part);
    if (image) return image;
    throw new TypeError(`Part ${at} of the message must be { type: 'text', text } or { type: 'image', url }.`);
  });
}

function readMessage(message: Message, at: number): Message {
  if (message?.role === 'user') return { ...message, content: readContent(message.content) };
  if (message?.role === 'assistant' && typeof message.text === 'string') {
    const calls = message.calls ?? [];
    const isWhole = calls.every((call) => call?.id && call.args && typeof call.result?.text === 'string');
    if (isWhole) return { ...message, text: message.text.toWellFormed(), calls };
  }
  const shapes = `{ role: 'user', content } or { role: 'assistant', text, calls }, each call with its id, args and result`;
  throw new TypeError(`messages[${at}] must be ${shapes}.`);
}

export function readMessages(messages: readonly Message[] = []): Message[] {
  if (!Array.isArray(messages)) throw new TypeError('messages must be a list, such as an earlier result.messages.');
  return messages.map(readMessage);
}

const NAME_CHARS = 256;

/** Checks an id or an owner, which every store must be able to keep as it is. */
export function readName(label: string, name: string): string {
  const isText = typeof name === 'string' && name.isWellFormed() && !name.includes('\0');
  if (isText && name !== '' && name.length <= NAME_CHARS) return name;
  throw new TypeError(`${label} must be text of 1 to ${NAME_CHARS} characters.`);
}
