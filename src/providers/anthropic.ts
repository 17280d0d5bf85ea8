import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import type { Model } from '../model.ts';
import { anthropicMessages } from './anthropic-messages.ts';
import { type Endpoint, missingKey, resolveEndpoint } from './endpoint.ts';
import { hostedModel, type SdkClient } from './hosted-model.ts';
import type { ModelOptions } from './options.ts';

export type { ModelOptions, ToolChoice } from './options.ts';

export type AnthropicOptions = ModelOptions & {
  /** Your own `Anthropic` client, which then decides the address, the key and `fetch`. */
  client?: SdkClient;
};

const HOME = { baseURL: 'https://api.anthropic.com', prefix: 'ANTHROPIC' };

/** A model of Anthropic, or of any server that speaks its Messages API. */
export function anthropic(id: string, options: AnthropicOptions = {}): Model {
  const endpoint = resolveEndpoint(HOME, { ...options, baseURL: options.client?.baseURL ?? options.baseURL });
  return hostedModel({ provider: 'anthropic', id, options, endpoint, protocol: anthropicMessages, connect });
}

function connect({ baseURL, apiKey, isHome, variable, headers }: Endpoint, fetch: ModelOptions['fetch']): SdkClient {
  const token = apiKey ? undefined : variable('AUTH_TOKEN');
  if (isHome && !apiKey && !token) throw missingKey('ANTHROPIC_API_KEY');
  const url = new URL(baseURL);
  const defaultQuery = Object.fromEntries(url.searchParams);
  url.search = '';
  return new BaseAnthropic({
    // The SDK appends a path that begins with /v1 already.
    baseURL: url.href.replace(/\/v1\/?$/, ''),
    defaultQuery,
    fetch,
    // Given no key, the SDK would look for one of its own. The headers below are what it sends.
    apiKey: 'unused',
    defaultHeaders: {
      ...headers,
      'x-api-key': apiKey ?? headers['x-api-key'] ?? null,
      authorization: token ? `Bearer ${token}` : (headers.authorization ?? null),
    },
    dangerouslyAllowBrowser: !isHome,
    logLevel: 'off',
  });
}
