// Node runs TypeScript without checking it, so each of these slips reaches the library.

import { createAgent, never } from 'agentchart';
import { connect } from 'agentchart/client';
import { evaluate } from 'agentchart/evals';
import { openai } from 'agentchart/openai';
import { retrieval } from 'agentchart/retrieval';
import { createHandler } from 'agentchart/server';
import { subagent } from 'agentchart/subagent';
import { check, scriptedModel } from 'agentchart/testing';
import { workspace } from 'agentchart/workspace';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { anyTool, DONE } from './support/agents.ts';

const model = scriptedModel(() => DONE);
const agentWith = (options) => createAgent({ model, ...options });
const toolWith = (options) => agentWith({ tools: { refund: anyTool(() => 'Paid.', options) } });

test.each([
  ['An agent has no option "system". Choose from: model, instructions', () => agentWith({ system: 'Be brief.' })],
  ['An agent takes an object as "tools", not a list', () => agentWith({ tools: [] })],
  ['store must be a store, such as sqlite(', () => agentWith({ store: 'threads.db' })],
  ['The model is a promise', () => agentWith({ model: Promise.resolve(model) })],
  ['Wrap a model of the AI SDK', () => agentWith({ model: { doStream() {} } })],
  ['Write enforce(rule)', () => agentWith({ policy: never('refund') })],
  ['The output must be a schema', () => agentWith({ output: { total: z.number() } })],
  ['Tool "refund" has no option "needsApproval"', () => toolWith({ needsApproval: true })],
  ['takes a boolean or a function as "approval", not text', () => toolWith({ approval: 'always' })],
  ['The input of tool "refund" must be a schema', () => toolWith({ input: { type: z.string() } })],
  ['The input of tool "refund" must be a schema', () => toolWith({ input: { id: 'string' } })],
  ['The input of tool "refund" must describe an object', () => toolWith({ input: z.string() })],
  ['A run has no option "abortSignal"', () => toolWith().run('Hi', { abortSignal: AbortSignal.abort() })],
  ['A thread has no option "userId"', () => toolWith().thread('t', { userId: 'a' })],
  ['A list of threads has no option "user"', () => toolWith().threads({ user: 'a' })],
  ['send has no option "owner"', () => toolWith().thread('t').send('Hi', { owner: 'a' })],
  ['approve takes { by, args', () => toolWith().thread('t').approve('r', false)],
  ['approve takes { by, args', () => toolWith().thread('t').stream.approve('r', false)],
  ['approve has no option "arguments"', () => toolWith().thread('t').approve('r', { arguments: {} })],
  ['Name a request by its id', () => toolWith().thread('t').approve({ id: 'r' })],
  ['deny takes its reason as text', () => toolWith().thread('t').deny('r', { reason: 'No.' })],
  ['takes a list of replies, or a function', () => scriptedModel(DONE)],
  ['A scripted reply takes { text, calls', () => scriptedModel(['Hello.'])],
  ['A scripted call has no option "arguments"', () => scriptedModel([{ calls: [{ name: 'a', arguments: {} }] }])],
  ['check takes a list as "invariants"', () => check(toolWith(), { calls: {}, invariants: never('refund') })],
  ['give parseCases(text)', () => evaluate(toolWith(), 'cases.yaml')],
  ['needs a url and a threadId', () => connect({ url: '/api' })],
  ['A connection has no option "header"', () => connect({ url: '/api', threadId: 't', header: {} })],
  ['openai() has no option "baseUrl"', () => openai('m', { baseUrl: 'http://localhost' })],
  ['workspace() has no option "readonly"', () => workspace('.', { readonly: true })],
  ['subagent() has no option "approval"', () => subagent(toolWith(), { description: 'A helper.', approval: true })],
  ['createHandler has no option "basepath"', () => createHandler(toolWith(), { authenticate() {}, basepath: '/' })],
  ['retrieval() has no option "embeddings"', () => retrieval('.', { embeddings: {} })],
])('a slip is refused with: %s', async (message, slip) => {
  await expect(Promise.try(slip)).rejects.toThrow(message);
});

test("a script's function that gives no reply fails the run with the cause", async () => {
  const { error } = await agentWith({ model: scriptedModel(() => ({ content: 'Hello.' })) }).run('Hi');
  expect(error?.message).toContain('A scripted reply has no option "content"');
});

test('an approval function that gives nothing asks', async () => {
  const model = scriptedModel([{ calls: [{ name: 'refund' }] }]);
  expect(
    (
      await toolWith({ approval() {} })
        .with({ model })
        .run('Refund')
    ).status,
  ).toBe('waiting');
});

test.each([{}, { required: ['id'] }, { anyOf: [{ type: 'object' }] }, { type: ['object', 'null'] }])(
  'the JSON Schema %j is taken',
  (input) => expect(toolWith({ input }).options.tools.refund.input).toBe(input),
);

test('the client sends headers that are given as Headers', async () => {
  const sent = [];
  const fetch = async (_url, { headers }) => sent.push(new Headers(headers).get('authorization')) && Response.json({});
  await connect({ url: '/api', threadId: 't', headers: new Headers({ authorization: 'Bearer a' }), fetch }).send('Hi');
  expect(sent).toEqual(['Bearer a']);
});
