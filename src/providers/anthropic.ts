import { checkOptions } from '../check-options.ts';
import type { Model } from '../model.ts';
import { anthropicMessages } from './anthropic-messages.ts';
import { ANTHROPIC } from './endpoint.ts';
import { hostedModel } from './hosted-model.ts';
import { MODEL_OPTIONS, type ModelOptions } from './options.ts';
import type { SdkClient } from './sdk-post.ts';

export type { ModelOptions, ToolChoice } from './options.ts';

export type AnthropicOptions = ModelOptions & {
  /** Your own `Anthropic` client, which then decides the address, the key and `fetch`. */
  client?: SdkClient;
};

/** A model of Anthropic, or of any server that speaks its Messages API. */
export function anthropic(id: string, options: AnthropicOptions = {}): Model {
  checkOptions('anthropic()', options, MODEL_OPTIONS);
  return hostedModel(id, options, {
    provider: 'anthropic',
    home: ANTHROPIC,
    protocol: anthropicMessages,
    async connect(settings) {
      const { BaseAnthropic } = await import('@anthropic-ai/sdk/client');
      return new BaseAnthropic(settings);
    },
  });
}
