// Models are only made here. None is asked anything.
import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { assembleAgent } from '../../src/cli/assemble-agent.ts';
import { overrideSettings } from '../../src/cli/choose-model.ts';
import { presets } from '../../src/providers/presets.ts';
import { agentchart, enterProject } from '../support/cli.ts';

const chosen = async (flags = {}) => (await assembleAgent(flags)).options.model.provider;
const KEYS = { GROQ_API_KEY: 'a', DEEPSEEK_API_KEY: 'b', ANTHROPIC_API_KEY: 'c' };

test('the only provider with a key is chosen, and an empty value counts as unset', async () => {
  enterProject({ '.env': 'LLM_PROVIDER=\nOPENAI_API_KEY=\nGROQ_API_KEY=a' }, { GEMINI_API_KEY: ' ', GROQ_API_KEY: '' });
  expect(await chosen()).toBe('groq');
});

test('several keys need a choice', async () => {
  enterProject({}, KEYS);
  await expect(chosen()).rejects.toThrow(/anthropic, deepseek, groq.*--provider/);
});

test('a flag wins over the config, that over the environment, and that over .env', async () => {
  enterProject({ '.env': 'LLM_PROVIDER=openai', 'a.yaml': 'provider: deepseek' }, { ...KEYS, LLM_PROVIDER: 'Groq' });
  expect(await chosen()).toBe('groq');
  expect(await chosen({ config: 'a.yaml' })).toBe('deepseek');
  expect(await chosen({ config: 'a.yaml', provider: 'anthropic' })).toBe('anthropic');
});

test('a folder named .env is no obstacle', async () => {
  enterProject({}, { GROQ_API_KEY: 'a' });
  mkdirSync('.env');
  expect(await chosen()).toBe('groq');
});

test("another provider inherits neither the config's address nor its model", () => {
  const settings = { model: 'local', baseURL: 'http://127.0.0.1/v1' };
  expect(overrideSettings({ ...settings, provider: 'ollama' }, { provider: 'groq' })).toEqual({ provider: 'groq' });
  expect(overrideSettings({ ...settings, provider: 'groq' }, { provider: 'groq' })).toMatchObject(settings);
});

test('the help names every preset', async () => {
  const { code, stdout } = await agentchart('run', '--help');
  expect(code).toBe(0);
  for (const name of Object.keys(presets)) expect(stdout).toContain(name);
});

test(".env cannot send the shell's key elsewhere, or turn off the checking of certificates", async () => {
  enterProject({ '.env': 'OPENAI_BASE_URL=http://127.0.0.1:1' }, { OPENAI_API_KEY: 'mine' });
  await expect(assembleAgent({})).rejects.toThrow('Set both in the same place');
  writeFileSync('.env', 'NODE_TLS_REJECT_UNAUTHORIZED=0');
  await assembleAgent({});
  expect(process.env.NODE_TLS_REJECT_UNAUTHORIZED).toBeUndefined();
});
