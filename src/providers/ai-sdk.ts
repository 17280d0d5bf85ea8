import type { LanguageModelV3CallOptions, LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { Model, ModelRequest, Prices, Reply, ReplyHooks } from '../model.ts';
import { sdkFailure, secretsOf } from './ai-sdk-failures.ts';
import { promptOf } from './ai-sdk-prompt.ts';
import { partReader } from './ai-sdk-reader.ts';
import { Draft } from './draft.ts';
import type { ToolChoice } from './options.ts';
import type { Wire } from './protocol.ts';
import { redacted } from './redact.ts';
import { type ToolNames, toolNames } from './tool-names.ts';
import { offeredSchema } from './tool-schema.ts';
import { chooseTool } from './turns.ts';

/** A language model of AI SDK 6 (`v3`) or 7 (`v4`). Only what is used is named, so that any copy of the SDK fits. */
export type AiSdkModel = {
  specificationVersion: 'v3' | 'v4';
  provider: string;
  modelId: string;
  doStream(options: never): PromiseLike<{ stream: unknown }>;
};

type Ours = 'prompt' | 'tools' | 'toolChoice' | 'abortSignal' | 'includeRawChunks';

/** The AI SDK's call settings, such as `temperature` and `providerOptions`, and a few of ours. */
export type AiSdkOptions = Omit<LanguageModelV3CallOptions, Ours> & {
  /** How hard the model thinks. Only `v4` models read it. */
  reasoning?: 'provider-default' | 'none' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max';
  /** A forced call holds until the model has made one, so that it can then answer. */
  toolChoice?: ToolChoice;
  /** Tools that the provider runs itself, such as `anthropic.tools.webSearch_20250305()`. No policy sees them. */
  providerTools?: Record<string, { type?: string; id?: string; args?: object }>;
  prices?: Prices;
  contextWindow?: number;
  breaker?: Model['breaker'];
  throttle?: Model['throttle'];
};

/** Any language model of Vercel's AI SDK. It is called directly, so the SDK's own loop and retries play no part. */
export function aiSdk(model: AiSdkModel, options: AiSdkOptions = {}): Model {
  checkModel(model);
  const { prices, contextWindow, breaker, throttle, toolChoice, providerTools = {}, ...settings } = options;
  const hosted = Object.entries(providerTools).map(([name, { id, args = {} }]) => {
    if (!id) throw new TypeError(`"${name}" is not a provider's tool. Give it to createAgent, as a tool().`);
    return { type: 'provider', name, id, args };
  });
  const origin = `ai-sdk ${model.provider} ${model.modelId}`;

  function callOf(request: ModelRequest, names: ToolNames): LanguageModelV4CallOptions {
    const own = request.tools.map(({ name, description, parameters }) => ({
      type: 'function',
      name: names.toWire(name),
      description,
      inputSchema: offeredSchema(parameters),
      strict: false,
    }));
    const tools: Wire[] = [...own, ...hosted];
    const choice = chooseTool({ ...request, tools }, toolChoice);
    return {
      ...settings,
      prompt: promptOf(request, { origin, names, version: model.specificationVersion }),
      tools: tools.length > 0 ? tools : undefined,
      toolChoice:
        typeof choice === 'object' ? { type: 'tool', toolName: names.toWire(choice.name) } : choice && { type: choice },
      // They show that a silent model is alive, and hold the refusals that the SDK drops.
      includeRawChunks: true,
    };
  }

  async function reply(request: ModelRequest, hooks: ReplyHooks): Promise<Reply> {
    const names = toolNames(request.tools.map(({ name }) => name));
    const clash = hosted.find(({ name }) => names.fromWire.has(name));
    if (clash) throw new TypeError(`"${clash.name}" names both a tool and a provider's tool. Rename one.`);
    const draft = new Draft(hooks, names.fromWire);
    const reader = partReader(draft);
    const failed = new AbortController();
    const signal = AbortSignal.any([hooks.signal, failed.signal]);
    let isReplying = false;
    try {
      const { stream } = await (model as LanguageModelV4).doStream({ ...callOf(request, names), abortSignal: signal });
      isReplying = true;
      const write: typeof reader.part = (part) => {
        hooks.onActivity();
        reader.part(part);
        draft.reportCalls();
      };
      await stream.pipeTo(new WritableStream({ write }), { signal });
      const { stop, state } = reader.finish();
      return draft.toReply(stop, origin, state);
    } catch (error) {
      failed.abort();
      hooks.signal.throwIfAborted();
      throw redacted(sdkFailure(error, isReplying), await secretsOf(model, settings.headers), draft.usage);
    }
  }

  return { provider: model.provider, id: model.modelId, prices, contextWindow, breaker, throttle, reply };
}

function checkModel(model: Wire): void {
  if (typeof model?.doStream !== 'function') {
    throw new TypeError('aiSdk() needs a language model, such as google("gemini-flash-latest") or gateway("a/b").');
  }
  if (!['v3', 'v4'].includes(model.specificationVersion)) {
    const cure = "Use the provider's package for AI SDK 6 or 7.";
    throw new TypeError(`This model follows specification ${model.specificationVersion}, not v3 or v4. ${cure}`);
  }
}
