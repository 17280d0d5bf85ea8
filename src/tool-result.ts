import { configure } from 'safe-stable-stringify';
import type { CallResult, Image } from '../machines/messages.ts';
import { isUnrepeatable, type OpenCall } from '../machines/thread.ts';
import { BOUNDS } from './bounds.ts';
import { isNamed, messageOf } from './errors.ts';
import { asImage } from './images.ts';

const stringify = configure({ deterministic: false, maximumDepth: 100 });

/** Shows the values that JSON would turn into `{}`, `null` or a list of every byte. */
function reveal(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  if (typeof value !== 'object' || value === null) return value;
  const original = this[key];
  if (original instanceof Uint8Array || original instanceof ArrayBuffer) return `[${original.byteLength} bytes]`;
  if (value instanceof Map || value instanceof Set) return [...value];
  return value instanceof Error ? `${value.name}: ${value.message}` : value;
}

export function toText(value: unknown): string {
  if (typeof value === 'string') return value;
  if (value === undefined) return '(no output)';
  try {
    return stringify(value, reveal) ?? String(value);
  } catch {
    return '(a value that cannot be shown as text)';
  }
}

/** Keeps the start and the end, where logs and errors say the most. */
function shorten(text: string): string {
  if (text.length <= BOUNDS.resultChars) return text;
  const tail = BOUNDS.resultChars / 4;
  const left = text.length - BOUNDS.resultChars;
  const notice = `[Shortened: ${left} of ${text.length} characters were left out here.]`;
  return `${text.slice(0, BOUNDS.resultChars - tail)}\n${notice}\n${text.slice(-tail)}`;
}

/** Providers refuse a lone surrogate, so it is replaced. */
export const textResult = (status: CallResult['status'], text: string): CallResult => ({
  status,
  text: shorten(text).toWellFormed(),
});

const partText = (part: unknown): string => {
  const { type, text } = (part ?? {}) as { type?: unknown; text?: unknown };
  return toText(type === 'text' ? text : part);
};

/** What the model is told of the value that a tool returned: an image, a list that holds images, or anything else. */
export function successOf(value: unknown): CallResult {
  const parts: unknown[] = Array.isArray(value) ? value : [value];
  if (typeof value !== 'object' || !parts.some(asImage)) return textResult('ok', toText(value));
  const images: Image[] = [];
  const lines = parts.flatMap((part) => {
    const found = asImage(part);
    if (!found) return [partText(part)];
    if (found.url.length > BOUNDS.imageChars) return ['(An image was left out, because it is too large to send.)'];
    images.push(found);
    return [];
  });
  const result = textResult('ok', lines.join('\n') || '(an image)');
  return images.length > 0 ? { ...result, images } : result;
}

const unknown = (why: string): CallResult =>
  textResult('unknown', `The outcome is unknown, and the call may have taken effect. Do not repeat it. ${why}`);

/** The result of a call that threw. A declared write may have done its work first, unless it says otherwise. */
export function failureResult({ effect }: Pick<OpenCall, 'effect'>, error: unknown): CallResult {
  if (effect === 'write' && !isNamed(error, 'ToolError')) return unknown(`It threw: ${messageOf(error)}`);
  return textResult('error', `Error: ${messageOf(error)}`);
}

export function timeoutResult(call: Pick<OpenCall, 'effect'>, ms: number, hasStarted = true): CallResult {
  const text = `The call timed out after ${ms} ms.`;
  return hasStarted && isUnrepeatable(call) ? unknown(text) : textResult('error', `Error: ${text}`);
}
