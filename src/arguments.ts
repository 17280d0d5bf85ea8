import type { JsonObject } from '../machines/messages.ts';
import { BOUNDS } from './bounds.ts';
import { messageOf } from './errors.ts';

function checkDepth(value: unknown, depth: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth > BOUNDS.argumentDepth) throw new Error(`they nest more than ${BOUNDS.argumentDepth} deep`);
  for (const inner of Object.values(value)) checkDepth(inner, depth + 1);
}

/** Whether JSON text may hold a number that a double cannot. */
export const mayLosePrecision = (json: string): boolean => /\d{16}|\de\+?\d{3}/i.test(json);

const SURROGATE = /\\ud[89a-f]/i;

function exact(_key: string, value: unknown, token?: { source?: string }): unknown {
  if (typeof value === 'string') return value.toWellFormed();
  if (typeof value !== 'number') return value;
  const source = token?.source ?? '';
  // Rounding an id would make the tool act on another record.
  const isRounded = !Number.isFinite(value) || (/^-?\d+$/.test(source) && BigInt(source) !== BigInt(value));
  if (isRounded) throw new Error(`the number ${source.slice(0, 40)} is too large to hold exactly; send it as a string`);
  return value;
}

function parse(text: string): unknown {
  if (text.length > BOUNDS.argumentChars) throw new Error(`they are longer than ${BOUNDS.argumentChars} characters`);
  if (text.trim() === '') return null;
  const value: unknown = JSON.parse(text.toWellFormed());
  checkDepth(value, 1);
  return mayLosePrecision(text) || SURROGATE.test(text) ? JSON.parse(text.toWellFormed(), exact) : value;
}

/** A call's arguments as an object of our own, or what is wrong with them. */
export function readArguments(raw: unknown): { args: JsonObject; problem?: string } {
  try {
    let value = parse(typeof raw === 'string' ? raw : (JSON.stringify(raw) ?? ''));
    // Some models encode their arguments twice.
    if (typeof value === 'string') value = parse(value);
    value ??= {};
    if (typeof value !== 'object' || Array.isArray(value)) throw new Error('they are not a JSON object');
    return { args: value as JsonObject };
  } catch (error) {
    const why = error instanceof SyntaxError ? `they are not valid JSON (${error.message})` : messageOf(error);
    return { args: {}, problem: `The arguments could not be read: ${why}. Send the call again.` };
  }
}
