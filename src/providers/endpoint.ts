import { ModelError } from '../model.ts';
import { type ModelOptions, readEnv } from './options.ts';

/** A provider's own address, and what its variables begin with. */
export type Home = { baseURL: string; prefix: string };

export type Endpoint = {
  baseURL: string;
  /** The provider's public API itself. */
  isHome: boolean;
  apiKey?: string;
  /** Reads one of the provider's variables. Only its own server may have them. */
  variable(suffix: string): string | undefined;
  /** For the SDK, where `null` removes a header. */
  headers: Record<string, string | null>;
};

/** Parses a base URL, or says what one looks like. The text is not repeated, since it may hold a password. */
export function parseBaseURL(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Error('The base URL is not an http:// or https:// address. Write it like http://localhost:8080/v1.');
}

export function isSameOrigin(one: string, other: string): boolean {
  return parseBaseURL(one).origin === parseBaseURL(other).origin;
}

/** Decides where requests go, and what of the environment may go with them. */
export function resolveEndpoint(home: Home, options: ModelOptions): Endpoint {
  const configured = readEnv(`${home.prefix}_BASE_URL`, options.env);
  const baseURL = options.baseURL?.trim() || configured || home.baseURL;
  const isHome = isSameOrigin(baseURL, home.baseURL);
  const isOwn = isHome || baseURL === configured;
  const variable = (suffix: string) => (isOwn ? readEnv(`${home.prefix}_${suffix}`, options.env) : undefined);
  // The SDKs add this variable's headers whatever the address, so each is taken out again.
  const unasked = headerLines(readEnv(`${home.prefix}_CUSTOM_HEADERS`)).map(([name]) => [name, null]);
  const headers = Object.fromEntries([...unasked, ...headerLines(variable('CUSTOM_HEADERS'))]);
  return { baseURL, isHome, variable, headers, apiKey: options.apiKey?.trim() || variable('API_KEY') };
}

function headerLines(text = ''): [string, string][] {
  return [...text.matchAll(/^([^:\n]+):(.*)$/gm)].map(([, name = '', value = '']) => [
    name.trim().toLowerCase(),
    value.trim(),
  ]);
}

export function missingKey(variable: string): ModelError {
  return new ModelError('auth', `No API key. Set ${variable}, or pass apiKey.`);
}
