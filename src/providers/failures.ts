import { ModelError, type ModelErrorCode } from '../model.ts';
import { textOf, type Wire } from './protocol.ts';

const CONTEXT_FULL =
  /context[ _-]?(length|window|size|limit)|(prompt|input|messages?) (is |are )?too long|too.many.(prompt.|input.)?tokens|maximum prompt length|input token count|reduce the length|request_too_large/i;
const NO_CREDIT = /insufficient.(quota|balance|credit|funds)|credit balance|billing_|spend(ing)?.limit|usage limits/i;
const BAD_KEY =
  /authentication|permission_|unauthori[sz]ed|(invalid|incorrect).(x-)?api.key|api.key.(not valid|invalid)/i;
const BAD_CALL = /tool_use_failed|output_parse_failed|json_validate_failed|error parsing tool call/i;
const FILTERED = /content_filter|content_policy|content management policy|invalid_prompt|_policy_violation|bio_policy/i;
const BAD_INPUT = /invalid_request|not_found|data_residency|\bimage_|_image/;

export const QUOTED_CHARS = 200;

const CURES: Partial<Record<ModelErrorCode, string>> = {
  auth: 'Check the API key.',
  quota: "Check the account's credit and limits.",
};

/** Classifies what a server said went wrong: with an HTTP status, or without one from inside a 200. */
export function failure(body: Wire, httpStatus?: number, headers?: Headers): ModelError {
  const outer = Array.isArray(body) ? body[0] : body;
  const error = outer?.error ?? outer;
  const words = wordsOf(error) || 'The server gave no reason.';
  const status =
    httpStatus ?? [error?.status_code, error?.code, error?.status].map(label).map(Number).find(isErrorStatus);
  const retryAfterMs = waitInHeaders(headers) ?? waitInWords(words);
  const labels = [error?.code, error?.type, error?.status, error?.details?.error_code].map(label);
  const clues = [...labels, words.slice(0, 2000)].join(' ');
  const code = classify(status, clues, retryAfterMs !== undefined);
  const cure = status === 404 ? "Check the model's name and the base URL." : CURES[code];
  const notes = [httpStatus && `HTTP ${httpStatus}.`, cure].filter(Boolean).join(' ');
  const advice = headers?.get('x-should-retry');
  const retryable = advice === 'true' || advice === 'false' ? advice === 'true' : undefined;
  return new ModelError(code, notes ? `${words} (${notes})` : words, { retryable, retryAfterMs });
}

/** Whether a body or an event reports an error. Some servers fill the field with empty values when there is none. */
export function isError({ type, object, error }: Wire): boolean {
  if (type === 'error' || object === 'error') return true;
  return error && typeof error === 'object' ? Object.values(error).some(Boolean) : Boolean(error);
}

/** The model or a filter declined, in these words if it gave any. */
export function refusal(words = ''): ModelError {
  return new ModelError('refused', words ? `The model refused: ${words}` : 'The model refused to answer.');
}

export function filtered(): ModelError {
  return new ModelError('refused', "The provider's content filter stopped the reply (content_filter).");
}

/** For whatever a reader threw. A `TypeError` names our code, where the server's `text` shows more. */
export function unreadable(error: Wire, text?: string): ModelError {
  if (error instanceof ModelError) return error;
  const why = error instanceof TypeError ? 'a field is missing or of the wrong type' : causeOf(error);
  return new ModelError('badReply', `The reply could not be read: ${why}.${text ? ` It sent: ${quoted(text)}` : ''}`);
}

export function noReply(text: string): ModelError {
  return new ModelError(
    'badReply',
    `The server sent no reply. Check the base URL. It sent: ${quoted(text) || 'nothing'}`,
  );
}

/** The start of a body. It is cut between words, since half a key would not be redacted. */
function quoted(text: string): string {
  return text.length > QUOTED_CHARS ? `${text.slice(0, QUOTED_CHARS).replace(/[\w.+/=-]*$/, '')}…` : text;
}

export const endedEarly = (): ModelError =>
  new ModelError('network', 'The stream ended before the reply was complete.');

export function brokeOff(error: unknown): ModelError {
  return new ModelError('network', `The connection broke during the reply: ${causeOf(error)}.`);
}

const label = (value: unknown): string => (typeof value === 'number' ? String(value) : textOf(value));

const isErrorStatus = (status: number): boolean => status >= 400 && status < 600;

function classify(status: number | undefined, clues: string, hasWait: boolean): ModelErrorCode {
  if (status === 402 || NO_CREDIT.test(clues)) return 'quota';
  // Gemini words a limit for one minute as a quota, but says when to come back.
  if (!hasWait && /exceeded your current quota/i.test(clues)) return 'quota';
  if (status === 429) return 'rateLimit';
  if (status === 401) return 'auth';
  if (BAD_CALL.test(clues)) return 'badReply';
  if (status === 413 || CONTEXT_FULL.test(clues)) return 'contextFull';
  if (status === 408 || status === 409 || status === 498 || (status && status >= 500)) return 'server';
  if (FILTERED.test(clues)) return 'refused';
  if (status === 403 || BAD_KEY.test(clues)) return 'auth';
  if (status) return 'badRequest';
  if (/rate.?limit|too.many.requests/i.test(clues)) return 'rateLimit';
  return BAD_INPUT.test(clues) ? 'badRequest' : 'server';
}

function wordsOf(error: Wire): string {
  if (error == null || typeof error === 'string') return textOf(error).trim();
  const said = error.message ?? error.detail ?? error;
  const words = typeof said === 'string' ? said : JSON.stringify(said);
  // OpenRouter keeps the upstream provider's words apart from its own.
  const upstream = textOf(error.metadata?.raw);
  return upstream ? `${words}: ${upstream}` : words;
}

function waitInHeaders(headers?: Headers): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const waits = [Number(headers?.get('retry-after-ms')), Number(after) * 1000];
  if (Number.isNaN(Number(after))) waits.push(Date.parse(after) - Date.now());
  return waits.find((ms) => ms > 0 && Number.isFinite(ms));
}

/** An error inside a stream has no headers, and Gemini sends none. */
function waitInWords(words: string): number | undefined {
  const [, amount, unit] = /(?:try again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s)/i.exec(words) ?? [];
  return amount ? Math.ceil(Number(amount) * (unit === 'ms' ? 1 : 1000)) : undefined;
}

/** Classifies what an SDK threw: the server's answer if there was one, or else why it could not be reached. */
export function requestFailure(error: Wire, address: string): ModelError {
  if (error instanceof ModelError) return error;
  if (typeof error?.status === 'number') {
    const location = error.status < 400 && error.headers?.get('location');
    if (location) return new ModelError('badRequest', `${address} redirects to ${location}. Change the base URL.`);
    return failure(error.error ?? error.message.replace(/^\d+ /, ''), error.status, error.headers);
  }
  const cause = causeOf(error);
  if (/invalid (character in )?header|header name|ByteString/i.test(cause)) {
    return new ModelError('auth', 'The API key or a header holds a character that HTTP cannot send. Copy it again.');
  }
  if (cause.includes('dangerouslyAllowBrowser')) {
    return new ModelError(
      'auth',
      'A page would give its API key away. Set baseURL to your own server, or pass client.',
    );
  }
  if (/certificate|CERT_|SSL/.test(cause)) {
    const cure = 'Check the base URL, or trust its authority with NODE_EXTRA_CA_CERTS.';
    return new ModelError('network', `No secure connection to ${address}: ${cause}. ${cure}`, { retryable: false });
  }
  const cure =
    error?.code === 'ERR_PROXY_TUNNEL'
      ? 'Check HTTPS_PROXY and NO_PROXY.'
      : 'Check that the server is running and that the base URL is right.';
  return new ModelError('network', `Cannot reach ${address}: ${cause}. ${cure}`);
}

/** The innermost reason, which the SDKs and `fetch` wrap in vaguer ones. */
export function causeOf(error: Wire): string {
  let inner = error;
  for (let depth = 0; inner?.cause && depth < 5; depth++) inner = inner.cause;
  return String(inner?.message || inner?.code || inner).replace(/[.\s]+$/, '');
}
