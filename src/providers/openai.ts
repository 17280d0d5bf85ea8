import { checkOptions } from '../check-options.ts';
import type { Model } from '../model.ts';
import { chat } from './chat.ts';
import { OPENAI } from './endpoint.ts';
import { hostedModel } from './hosted-model.ts';
import { MODEL_OPTIONS, type ModelOptions } from './options.ts';
import { responses } from './responses.ts';
import type { SdkClient } from './sdk-post.ts';

export type { ModelOptions, ToolChoice } from './options.ts';

export type OpenAIOptions = ModelOptions & {
  /** By default, Responses for OpenAI itself and Chat Completions for any other server. */
  api?: 'chat' | 'responses';
  /** Your own `OpenAI` or `AzureOpenAI` client, which then decides the address, the key and `fetch`. */
  client?: SdkClient;
};

const APIS = { chat, responses };

/** A model of OpenAI, or of any server that speaks its Chat Completions or Responses API. */
export function openai(id: string, options: OpenAIOptions = {}): Model {
  checkOptions('openai()', options, { ...MODEL_OPTIONS, api: [] });
  const { api } = options;
  if (api != null && !Object.hasOwn(APIS, api)) throw new Error(`Unknown api "${api}". Choose from: chat, responses.`);
  return hostedModel(id, options, {
    provider: 'openai',
    home: OPENAI,
    protocol: (target) => APIS[api ?? (target.isHome ? 'responses' : 'chat')](target),
    async connect(settings) {
      const { OpenAI } = await import('openai/client');
      return new OpenAI({ ...settings, adminAPIKey: null, organization: null, project: null });
    },
  });
}
