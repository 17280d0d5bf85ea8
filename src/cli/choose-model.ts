import type { Model } from '../model.ts';
import { preset, presets } from '../providers/presets.ts';
import type { ModelSettings } from './config.ts';
import { variable } from './environment.ts';
import { blameUser, UsageError } from './exit.ts';
import type { ModelFlags } from './flags.ts';

/** Lays the flags over the config's settings. Those for one provider, above all its address, are not lent to another. */
export function overrideSettings(
  settings: ModelSettings = {},
  { provider, model, baseUrl }: ModelFlags,
): ModelSettings {
  const switched = provider && settings.provider && provider.toLowerCase() !== settings.provider.toLowerCase();
  return {
    ...(switched ? {} : settings),
    ...(provider && { provider }),
    ...(model && { model }),
    ...(baseUrl && { baseURL: baseUrl }),
  };
}

function providerWithKey(): string {
  const hosted = Object.entries(presets).flatMap(([name, { keyVariable }]) =>
    keyVariable ? [{ name, keyVariable }] : [],
  );
  const [only, ...others] = hosted.filter(({ keyVariable }) => variable(keyVariable));
  if (!only) {
    const variables = hosted.map(({ keyVariable }) => keyVariable).join(', ');
    throw new UsageError(
      `No API key is set. Put one of these in the environment or in .env: ${variables}.\n` +
        'For a local server, give --base-url and --model. `agentchart demo` needs no key.',
    );
  }
  if (others.length === 0) return only.name;
  const names = [only, ...others].map(({ name }) => name).join(', ');
  throw new UsageError(`Keys are set for several providers: ${names}. Choose one with --provider or LLM_PROVIDER.`);
}

/** Makes the model that the settings name, filling in the provider from the environment. */
export async function chooseModel(
  { provider, keyVariable, ...settings }: ModelSettings,
  keyForURL?: string,
): Promise<Model> {
  const apiKey = keyVariable ? variable(keyVariable) : settings.baseURL && keyForURL;
  // The name is not repeated, in case someone put the key itself there.
  if (keyVariable && !apiKey) throw new UsageError('The variable named by keyVariable is not set. Put it in .env.');
  const options = { ...settings, apiKey };
  const named = provider ?? variable('LLM_PROVIDER');
  if (named || !options.baseURL) return blameUser(() => preset(named ?? providerWithKey(), options));

  if (!options.model) throw new UsageError('A server at --base-url has no default model. Name one with --model.');
  return { ...(await blameUser(() => preset('openai', options))), provider: 'openai-compatible' };
}
