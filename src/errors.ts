import type { RunError } from '../machines/thread.ts';
import { toText } from './tool-result.ts';

/** Throw this from a tool for a failure in which nothing happened, so that the call can safely be made again. */
export class ToolError extends Error {
  override name = 'ToolError';
}

/** Ends a run as `failed`, with this code. */
export class RunFailure extends Error {
  override name = 'RunFailure';
  code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** Goes by name, since a tool or a model may come from another copy of this package. */
export const isNamed = (error: unknown, name: string): boolean => (error as Error | undefined)?.name === name;

/** Words for anything that can be thrown. */
export function messageOf(thrown: unknown): string {
  if (thrown instanceof Error) return String(thrown.message || thrown.name);
  return (thrown !== undefined && toText(thrown)) || 'It failed without a message.';
}

export const toRunError = (thrown: unknown, code = 'internal'): RunError => ({
  code: isNamed(thrown, 'RunFailure') ? (thrown as RunFailure).code : code,
  message: messageOf(thrown),
});
