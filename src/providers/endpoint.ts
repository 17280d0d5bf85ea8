import { ModelError } from '../model.ts';
import { type ModelOptions, readEnv } from './options.ts';
import { secretsAmong } from './redact.ts';

/** Where to post, and with which headers. Their names are in lower case. */
export type Route = { url: string; headers: Record<string, string> };

type HeaderSet = Record<string, string | undefined>;

/** A provider's own address, what its variables begin with, and the headers that say who is asking. */
export type Home = {
  baseURL: string;
  prefix: string;
  keyHeaders(apiKey: string | undefined, variable: (suffix: string) => string | undefined): HeaderSet;
};

export type Endpoint = {
  url: URL;
  /** The provider's public API itself. */
  isHome: boolean;
  /** What no message may repeat. */
  secrets: unknown[];
  /** Throws if the server needs a key and there is none. */
  route(path: string, headers?: HeaderSet): Route;
};

const bearer = (token?: string): string | undefined => token && `Bearer ${token}`;

export const OPENAI: Home = {
  baseURL: 'https://api.openai.com/v1',
  prefix: 'OPENAI',
  keyHeaders: (apiKey, variable) => ({
    authorization: bearer(apiKey),
    'openai-organization': variable('ORG_ID'),
    'openai-project': variable('PROJECT_ID'),
  }),
};

export const ANTHROPIC: Home = {
  baseURL: 'https://api.anthropic.com',
  prefix: 'ANTHROPIC',
  keyHeaders: (apiKey, variable) =>
    apiKey ? { 'x-api-key': apiKey } : { authorization: bearer(variable('AUTH_TOKEN')) },
};

const USUAL = { accept: 'application/json', 'content-type': 'application/json' };

/** Parses a base URL, or says what one looks like. The text is not repeated, since it may hold a password. */
function parseBaseURL(text: string): URL {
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
  // Only the provider's own server may have its variables.
  const isOwn = isHome || baseURL === configured;
  const variable = (suffix: string) => (isOwn ? readEnv(`${home.prefix}_${suffix}`, options.env) : undefined);
  const keys = home.keyHeaders(options.apiKey?.trim() || variable('API_KEY'), variable);
  const own = merged(headerLines(variable('CUSTOM_HEADERS')), keys, options.headers);
  const url = parseBaseURL(baseURL);

  function route(path: string, headers?: HeaderSet): Route {
    if (isHome && !own.authorization && !own['x-api-key']) {
      throw new ModelError('auth', `No API key. Set ${home.prefix}_API_KEY, or pass apiKey.`);
    }
    const target = new URL(url);
    // Anthropic's paths begin with the version that OpenAI's base URL ends in.
    target.pathname = (url.pathname.replace(/\/$/, '') + path).replace('/v1/v1/', '/v1/');
    return { url: target.href, headers: merged(USUAL, headers, own) };
  }

  return {
    url,
    isHome,
    secrets: [url.password, ...secretsAmong([...Object.entries(own), ...url.searchParams])],
    route,
  };
}

/** Later headers replace earlier ones, whatever their case. An empty one counts as unset. */
export function merged(...sets: (HeaderSet | undefined)[]): Record<string, string> {
  const given = sets.flatMap((set) => Object.entries(set ?? {})).filter(([, value]) => value);
  return Object.fromEntries(given.map(([name, value]) => [name.trim().toLowerCase(), String(value).trim()]));
}

/** The headers in a `_CUSTOM_HEADERS` variable. */
export function headerLines(text = ''): HeaderSet {
  return Object.fromEntries(text.matchAll(/^([^:\n]+):(.*)$/gm).map(([, name = '', value]) => [name.trim(), value]));
}
