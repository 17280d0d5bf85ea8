import type { Kinds } from '../check-options.ts';
import type { Prices } from '../model.ts';
import type { Traffic } from '../traffic.ts';

export type Env = Record<string, string | undefined>;

/** Whether the model may, must or must not call a tool, or the one tool that it must call. */
export type ToolChoice = 'auto' | 'none' | 'required' | { name: string };

/** What every hosted model takes. */
export type ModelOptions = Traffic & {
  /** Another server that speaks the protocol. It needs no key, and is sent none from the environment. */
  baseURL?: string;
  apiKey?: string;
  /** On by default. */
  stream?: boolean;
  fetch?: typeof fetch;
  headers?: Record<string, string>;
  temperature?: number;
  maxOutputTokens?: number;
  /** A forced call holds until the model has made one, so that it can then answer. */
  toolChoice?: ToolChoice;
  /** Fields for the request's body, in the provider's own words. They replace ours, and `undefined` removes one. */
  providerOptions?: Record<string, unknown>;
  prices?: Prices;
  /** The tokens that a request may have. */
  contextWindow?: number;
  /** Where the key and the base URL are looked up, in place of `process.env`. */
  env?: Env;
};

/** A misspelt `baseURL` would send the key and the prompts to the provider itself. */
export const MODEL_OPTIONS: Kinds<ModelOptions & { client?: unknown }> = {
  baseURL: [],
  apiKey: [],
  stream: ['a boolean'],
  fetch: ['a function'],
  headers: [],
  temperature: ['a number'],
  maxOutputTokens: ['a number'],
  toolChoice: [],
  providerOptions: ['an object'],
  prices: [],
  contextWindow: [],
  breaker: [],
  throttle: [],
  env: [],
  client: [],
};

/** A variable's value. An empty one counts as unset. */
export function readEnv(name: string, env: Env | undefined = globalThis.process?.env): string | undefined {
  return env?.[name]?.trim() || undefined;
}
