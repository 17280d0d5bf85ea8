import type { Model } from '../model.ts';
import { ANTHROPIC, isSameOrigin, OPENAI } from './endpoint.ts';
import { type ModelOptions, readEnv } from './options.ts';

export type Preset = {
  baseURL: string;
  /** The variable that holds the key. A local server has none. */
  keyVariable?: string;
  defaultModel?: string;
};

export type PresetName = 'openai' | 'anthropic' | 'deepseek' | 'openrouter' | 'groq' | 'gemini' | 'ollama';

/** The providers that can be chosen by name. */
export const presets: Record<PresetName, Preset> = {
  openai: { baseURL: OPENAI.baseURL, keyVariable: 'OPENAI_API_KEY', defaultModel: 'gpt-6.2-sol' },
  anthropic: {
    baseURL: ANTHROPIC.baseURL,
    keyVariable: 'ANTHROPIC_API_KEY',
    defaultModel: 'claude-sonnet-5-6',
  },
  deepseek: { baseURL: 'https://api.deepseek.com', keyVariable: 'DEEPSEEK_API_KEY', defaultModel: 'deepseek-v4-flash' },
  openrouter: {
    baseURL: 'https://openrouter.ai/api/v1',
    keyVariable: 'OPENROUTER_API_KEY',
    defaultModel: 'anthropic/claude-haiku-4.5',
  },
  groq: { baseURL: 'https://api.groq.com/openai/v1', keyVariable: 'GROQ_API_KEY', defaultModel: 'openai/gpt-oss-120b' },
  gemini: {
    baseURL: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keyVariable: 'GEMINI_API_KEY',
    defaultModel: 'gemini-flash-latest',
  },
  ollama: { baseURL: 'http://localhost:11434/v1' },
};

export type PresetOptions = ModelOptions & { model?: string; api?: 'chat' | 'responses' };

/** A named provider's model. Loads only the protocol that it needs, and throws if the name, key or model is missing. */
export async function preset(name: string, { model, ...options }: PresetOptions = {}): Promise<Model> {
  const provider = name.trim().toLowerCase();
  if (!Object.hasOwn(presets, provider)) {
    throw new Error(`Unknown provider ${JSON.stringify(name)}. Choose from: ${Object.keys(presets).join(', ')}.`);
  }
  const { baseURL: home, keyVariable, defaultModel } = presets[provider as PresetName];
  const id = model?.trim() || defaultModel;
  if (!id)
    throw new Error(`${provider} has no default model. Name one that the server has, with --model or \`model\`.`);

  const hasVariables = provider === 'openai' || provider === 'anthropic';
  const configured = hasVariables ? readEnv(`${provider.toUpperCase()}_BASE_URL`, options.env) : undefined;
  const baseURL = options.baseURL?.trim() || configured || home;
  let apiKey = options.apiKey?.trim();
  if (keyVariable && isSameOrigin(baseURL, home)) {
    apiKey ||= readEnv(keyVariable, options.env);
    const hasToken = provider === 'anthropic' && readEnv('ANTHROPIC_AUTH_TOKEN', options.env);
    if (!apiKey && !hasToken) throw new Error(`No API key for ${provider}. Set ${keyVariable} in the environment.`);
  }
  const create =
    provider === 'anthropic' ? (await import('./anthropic.ts')).anthropic : (await import('./openai.ts')).openai;
  // Other providers borrow OpenAI's protocol, and must see none of its variables.
  return { ...create(id, { ...options, baseURL, apiKey, env: hasVariables ? options.env : {} }), provider };
}
