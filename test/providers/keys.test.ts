import Anthropic from '@anthropic-ai/sdk';
import { AzureOpenAI, OpenAI } from 'openai';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { anthropic } from '../../src/providers/anthropic.ts';
import { openai } from '../../src/providers/openai.ts';
import { preset, presets } from '../../src/providers/presets.ts';
import { ask, modelAt, offline, PROTOCOLS, recordingFetch, serve, WIRE } from './server.ts';

const ANY_REPLY = { ...WIRE.chat.whole('ok'), ...WIRE.responses.whole('ok'), ...WIRE.anthropic.whole('ok') };

beforeEach(() => {
  for (const name of Object.keys(presets)) {
    const prefix = name.toUpperCase();
    for (const suffix of ['API_KEY', 'ADMIN_KEY', 'AUTH_TOKEN', 'ORG_ID', 'PROJECT_ID']) {
      vi.stubEnv(`${prefix}_${suffix}`, `env-${name}-${suffix}`);
    }
    vi.stubEnv(`${prefix}_CUSTOM_HEADERS`, `X-Gate: env-${name}-gate\nAuthorization: env-${name}-auth`);
    vi.stubEnv(`${prefix}_BASE_URL`, '');
  }
});
afterEach(() => vi.unstubAllEnvs());

test.each(PROTOCOLS)('%s sends nothing from the environment to a custom base URL', async (protocol) => {
  const { model, requests } = offline(protocol, 'http://a.test');
  await ask(model);
  expect(JSON.stringify(requests)).not.toMatch(/env-|unused|authorization|x-api-key/);
});

test.each(PROTOCOLS)('%s sends a custom base URL only the key that came with it', async (protocol) => {
  const { url, requests } = await serve(ANY_REPLY);
  await ask(modelAt(protocol, url, { apiKey: 'given' }));
  expect(JSON.stringify(requests[0].headers).match(/env-|unused|given/g)).toEqual(['given']);
});

test.each(Object.keys(presets))('the %s preset sends its own key to its own address only', async (name) => {
  const { fetch, requests } = recordingFetch(ANY_REPLY);
  const model = await preset(name, { fetch, model: presets[name].defaultModel ?? 'm' });
  await ask(model);
  await ask(await preset(name, { fetch, model: 'm', baseURL: 'http://a.test' }));
  const owners = (request) => [...new Set(JSON.stringify(request.headers).match(/(?<=env-)[a-z]+/g))];
  expect(model.provider).toBe(name);
  expect(requests[0].url).toContain(presets[name].baseURL);
  expect(requests.map(owners)).toEqual([name === 'ollama' ? [] : [name], []]);
  expect(JSON.stringify(requests[0].headers).includes('API_KEY')).toBe(name !== 'ollama');
});

test('OpenAI itself is spoken to through Responses, and any other server through Chat', async () => {
  const { fetch, requests } = recordingFetch(ANY_REPLY);
  await ask(openai('m', { fetch }));
  vi.stubEnv('OPENAI_BASE_URL', 'http://gateway.test/v1');
  await ask(openai('m', { fetch }));
  expect(requests).toMatchObject([
    { url: 'https://api.openai.com/v1/responses', headers: { 'openai-organization': 'env-openai-ORG_ID' } },
    { url: 'http://gateway.test/v1/chat/completions', headers: { authorization: 'Bearer env-openai-API_KEY' } },
  ]);
});

test('mistakes name their cause and cure', async () => {
  const { fetch, requests } = recordingFetch(ANY_REPLY);
  await expect(preset('toString')).rejects.toThrow(/Unknown provider "toString". Choose from: openai, /);
  await expect(preset('groq', { env: { GROQ_API_KEY: ' ' } })).rejects.toThrow('Set GROQ_API_KEY');
  await expect(preset('ollama')).rejects.toThrow('no default model');
  expect(() => openai('m', { baseURL: 'localhost:8080' })).toThrow('Write it like http://');
  await expect(ask(openai('m', { fetch, env: {} }))).rejects.toThrow('Set OPENAI_API_KEY');
  await expect(ask(anthropic('m', { fetch, env: {} }))).rejects.toMatchObject({ code: 'auth' });
  const { url } = await serve(ANY_REPLY);
  for (const apiKey of ['sk-a\nb', 'sk-…']) {
    await expect(ask(openai('m', { baseURL: url, apiKey }))).rejects.toThrow('Copy it again');
  }
  expect(requests).toEqual([]);
});

test("a user's own client decides the address and the key", async () => {
  vi.stubEnv('ANTHROPIC_CUSTOM_HEADERS', '');
  const { url, requests } = await serve(ANY_REPLY);
  await ask(openai('m', { client: new AzureOpenAI({ baseURL: `${url}/openai`, apiKey: 'az', apiVersion: 'v' }) }));
  await ask(anthropic('m', { client: new Anthropic({ baseURL: url, apiKey: 'an' }) }));
  expect(requests).toMatchObject([
    { url: '/openai/deployments/m/chat/completions?api-version=v', headers: { 'api-key': 'az' } },
    { url: '/v1/messages', headers: { authorization: 'Bearer an' } },
  ]);
});

test("a request has the address and the identity that OpenAI's SDK would give it", async () => {
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Gate: open');
  const { url, requests } = await serve(ANY_REPLY);
  vi.stubEnv('OPENAI_BASE_URL', `${url}/v1/?version=1`);
  for (const options of [{ client: new OpenAI() }, {}, { fetch }]) await ask(openai('m', options));
  const isOurs = ([name]) => /^(authorization|openai-|x-gate|content-type|accept$)/.test(name);
  const seen = requests.map(({ url, headers }) => [url, Object.fromEntries(Object.entries(headers).filter(isOurs))]);
  expect(seen).toEqual(Array(3).fill(seen[0]));
  expect(seen[0][0]).toBe('/v1/chat/completions?version=1');
});

test.each([{}, { fetch }])('a query stays on the address, and a header replaces ours in any case', async (options) => {
  const { url, requests } = await serve(ANY_REPLY);
  const headers = { 'X-Api-Key': 'mine', 'Anthropic-Version': 'new', 'x-unset': undefined };
  await ask(anthropic('m', { ...options, baseURL: `${url}/v1?a=1`, apiKey: 'other', headers }));
  expect(requests).toMatchObject([
    { url: '/v1/messages?a=1', headers: { 'x-api-key': 'mine', 'anthropic-version': 'new' } },
  ]);
  expect(requests[0].headers).not.toHaveProperty('x-unset');
});
