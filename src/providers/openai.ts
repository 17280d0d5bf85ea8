import { OpenAI } from 'openai/client';
import type { Model } from '../model.ts';
import { chat } from './chat.ts';
import { type Endpoint, missingKey, resolveEndpoint } from './endpoint.ts';
import { hostedModel, type SdkClient } from './hosted-model.ts';
import type { ModelOptions } from './options.ts';
import { responses } from './responses.ts';

export type { ModelOptions, ToolChoice } from './options.ts';

export type OpenAIOptions = ModelOptions & {
  /** By default, Responses for OpenAI itself and Chat Completions for any other server. */
  api?: 'chat' | 'responses';
  /** Your own `OpenAI` or `AzureOpenAI` client, which then decides the address, the key and `fetch`. */
  client?: SdkClient;
};

const HOME = { baseURL: 'https://api.openai.com/v1', prefix: 'OPENAI' };

/** A model of OpenAI, or of any server that speaks its Chat Completions or Responses API. */
export function openai(id: string, options: OpenAIOptions = {}): Model {
  const endpoint = resolveEndpoint(HOME, { ...options, baseURL: options.client?.baseURL ?? options.baseURL });
  const api = options.api ?? (endpoint.isHome ? 'responses' : 'chat');
  if (api !== 'chat' && api !== 'responses') throw new Error(`Unknown api "${api}". Choose from: chat, responses.`);
  const protocol = api === 'chat' ? chat : responses;
  return hostedModel({ provider: 'openai', id, options, endpoint, protocol, connect });
}

function connect({ baseURL, apiKey, isHome, variable, headers }: Endpoint, fetch: ModelOptions['fetch']): SdkClient {
  if (isHome && !apiKey) throw missingKey('OPENAI_API_KEY');
  return new OpenAI({
    baseURL,
    fetch,
    // The SDK insists on a key, but the header below is what it sends.
    apiKey: 'unused',
    adminAPIKey: null,
    organization: variable('ORG_ID') ?? null,
    project: variable('PROJECT_ID') ?? null,
    defaultHeaders: { ...headers, authorization: apiKey ? `Bearer ${apiKey}` : (headers.authorization ?? null) },
    dangerouslyAllowBrowser: !isHome,
    logLevel: 'off',
  });
}
