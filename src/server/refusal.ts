import type { RunError } from '../../machines/thread.ts';

const STATUS = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  notFound: 404,
  busy: 409,
  noContext: 409,
  tooLarge: 413,
  notJson: 415,
  rateLimited: 429,
  tooManyRuns: 429,
  tooManyStreams: 429,
  internal: 500,
  overloaded: 503,
  shuttingDown: 503,
};

/** A request that is turned down. Its message is written for the client. */
export class Refusal extends Error {
  code: keyof typeof STATUS;
  retryAfter: number | undefined;

  constructor(code: keyof typeof STATUS, message: string, retryAfter?: number) {
    super(message);
    this.code = code;
    this.retryAfter = retryAfter;
  }

  toResponse(): Response {
    const error: RunError = { code: this.code, message: this.message };
    const headers: Record<string, string> = this.retryAfter ? { 'retry-after': `${this.retryAfter}` } : {};
    return Response.json({ error }, { status: STATUS[this.code], headers });
  }
}

/** Another owner's thread gets this too. */
export const noSuchThread = (): Refusal => new Refusal('notFound', 'There is no such thread.');
export const shuttingDown = (): Refusal => new Refusal('shuttingDown', 'The server is shutting down. Try again.', 1);
export const internal = (): Refusal => new Refusal('internal', 'The server failed. Try again.');
