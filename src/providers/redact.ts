import { ModelError, type Reply } from '../model.ts';

const MESSAGE_CHARS = 2000;

/** The values of the headers or parameters whose names suggest a key. */
export const secretsAmong = (named: [string, unknown][]): unknown[] =>
  named.filter(([name]) => /auth|key|token|secret/i.test(name)).map(([, value]) => value);

/** A new error, since the stack of the old one repeats its message, and a server may echo a key. */
export function redacted(error: ModelError, secrets: unknown[], usage?: Reply['usage']): ModelError {
  const text = secrets
    .flatMap((value) => (typeof value === 'string' ? [value, ...value.split(/\s+/)] : []))
    .filter((secret) => secret.length >= 7)
    .reduce((text, secret) => text.replaceAll(secret, '[redacted]'), error.message);
  const message = text.length > MESSAGE_CHARS ? `${text.slice(0, MESSAGE_CHARS)}…` : text;
  return new ModelError(error.code, message, { retryable: error.retryable, retryAfterMs: error.retryAfterMs, usage });
}
