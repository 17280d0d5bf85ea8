// What a failure says about whether the server acted.
import {
  INVALID_PARAMS,
  INVALID_REQUEST,
  METHOD_NOT_FOUND,
  PARSE_ERROR,
  ProtocolError,
  ProtocolErrorCode,
  SdkHttpError,
  UnauthorizedError,
} from '@modelcontextprotocol/client';

/** The SDK has no name for it. */
const HEADER_MISMATCH = -32020;
const UNREAD = [PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, HEADER_MISMATCH];

const statusOf = (error: unknown): number => (error instanceof SdkHttpError ? error.status : 0);

const causeOf = (error: unknown): string | undefined => ((error as Error).cause as NodeJS.ErrnoException)?.code;

export const wantsOtherVersion = (error: unknown): boolean =>
  error instanceof ProtocolError && error.code === ProtocolErrorCode.UnsupportedProtocolVersion;

/** The server is gone, has forgotten the session or has been replaced, so the next call needs a new one. */
export const isSessionLost = (error: unknown): boolean =>
  [400, 404].includes(statusOf(error)) || causeOf(error) === 'ECONNREFUSED' || wantsOtherVersion(error);

/** The request was turned away before the tool began. Any other failure may have come after its work. */
export function wasRefused(error: unknown): boolean {
  if (error instanceof ProtocolError) {
    // The SDKs' servers also answer "invalid params" when a tool has run and given a malformed result.
    if (error.code === INVALID_PARAMS) return !/result|output/i.test(error.message);
    return UNREAD.includes(error.code) || wantsOtherVersion(error);
  }
  return (
    isSessionLost(error) || error instanceof UnauthorizedError || [401, 403, 405, 413, 429].includes(statusOf(error))
  );
}

export function describe(error: unknown): string {
  if (!Error.isError(error)) return String(error);
  const status = statusOf(error);
  if (status === 401 || status === 403) return `HTTP ${status}. Check its headers or its sign-in.`;
  if ((error as NodeJS.ErrnoException).code === 'ENOENT') return `${error.message}. Check its command and cwd.`;
  const detail = status ? `HTTP ${status}` : causeOf(error);
  return detail ? `${error.message} (${detail})` : error.message;
}
