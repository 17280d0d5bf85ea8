import { ModelError } from '../model.ts';
import { brokeOff, failure, requestFailure, unreadable } from './failures.ts';
import type { Wire } from './protocol.ts';
import { secretsAmong } from './redact.ts';

const UNREADABLE = /^(SyntaxError|AI_(JSONParse|TypeValidation|InvalidResponseData|EmptyResponseBody)Error)$/;

/** Classifies what `doStream` or its stream threw. Errors are known by name, since each provider has its own copy. */
export function sdkFailure(error: Wire, isReplying: boolean): ModelError {
  if (error instanceof ModelError) return error;
  if (error?.statusCode >= 400) {
    return failure(bodyOf(error), error.statusCode, new Headers(error.responseHeaders));
  }
  if (UNREADABLE.test(error?.name)) return unreadable(error);
  if (error?.name === 'AI_LoadAPIKeyError') return new ModelError('auth', error.message);
  if (isReplying || error?.statusCode) return brokeOff(error);
  if (error?.name === 'AI_APICallError' || /fetch|header|ByteString/i.test(error?.message)) {
    // A query may hold a key.
    return requestFailure(error, URL.parse(error.url)?.origin ?? 'the provider');
  }
  return new ModelError('badRequest', String(error?.message ?? error));
}

/** Classifies an `error` part of a stream. */
export function streamFailure(error: Wire): ModelError {
  if (UNREADABLE.test(error?.name)) return unreadable(error);
  return failure(error?.statusCode ? { ...error, message: error.message, status_code: error.statusCode } : error);
}

function bodyOf({ responseBody, message, type, code }: Wire): Wire {
  try {
    return JSON.parse(responseBody);
  } catch {
    return { message: responseBody || message, type, code };
  }
}

/** The SDK has no public way to a model's key. Its providers keep it in `config.headers`, and read it from a variable. */
export async function secretsOf(model: Wire, headers: object = {}): Promise<unknown[]> {
  const given = model.config?.headers;
  const own = await Promise.try(() => (typeof given === 'function' ? given() : given)).catch(() => ({}));
  const variables = Object.entries(globalThis.process?.env ?? {}).filter(([name]) => /_(API_KEY|TOKEN)$/.test(name));
  return secretsAmong([...Object.entries(own ?? {}), ...Object.entries(headers), ...variables]);
}
