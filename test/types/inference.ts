// Compiled by types.test.ts, and never run.
import { anthropic } from '@ai-sdk/anthropic';
import * as v from 'valibot';
import { expectTypeOf as type } from 'vitest';
import { createActor, setup } from 'xstate';
import { z } from 'zod';
import {
  type Agent,
  atMost,
  createAgent,
  enforce,
  type Infer,
  type JsonObject,
  never,
  type Pending,
  type Result,
  type Tool,
  tool,
} from '../../src/index.ts';
import { aiSdk } from '../../src/providers/ai-sdk.ts';
import { input, look, model, output, refund, type User, user } from './shop.ts';

type Total = { total: number };
const description = '';

// Arguments
tool({
  description,
  input: z.object({ on: z.string().transform((text) => new Date(text)), count: z.number().default(1) }),
  run: (args) => type(args).toEqualTypeOf<{ on: Date; count: number }>(),
});
tool({ description, input: v.object({ id: v.string() }), run: (args) => type(args).toEqualTypeOf<{ id: string }>() });
tool({
  description,
  input: {
    type: 'object',
    properties: {
      unit: { enum: ['c', 'f'] },
      days: { type: 'array', items: { type: 'integer' } },
      note: { type: ['string', 'null'] },
      size: { anyOf: [{ const: 'all' }, { type: 'number' }] },
    },
    required: ['unit'],
  },
  run: (args) =>
    type(args).toEqualTypeOf<{ unit: 'c' | 'f'; days?: number[]; note?: string | null; size?: 'all' | number }>(),
});
tool({ description, input: {} as JsonObject, run: (args) => type(args).toEqualTypeOf<JsonObject>() });
type<Infer<typeof output>>().toEqualTypeOf<Total>();
type(refund).toEqualTypeOf<Tool<{ id: string }, User>>();

// One annotation gives a tool its context.
tool({
  description,
  input,
  available: ({ context }: { context: User }) => context.role === 'clerk',
  approval: ({ id }, { context }) => type([id, context.role] as const).toEqualTypeOf<readonly [string, User['role']]>(),
  key: ({ id }, { context }) => id + context.id,
  run: (_args, { context }) => type(context).toEqualTypeOf<User>(),
  reconcile: (_args, { context }) => type(context).toEqualTypeOf<User>(),
});

// An agent takes its context from a tool, from `context` or from a type argument, and keeps its output.
const agent = createAgent({ model, tools: { look, refund }, output });
type(agent).toEqualTypeOf<Agent<User, Total>>();
type(createAgent({ model, tools: { look }, context: async () => user, output })).toEqualTypeOf<Agent<User, Total>>();
type(createAgent<User, typeof output>({ model, output })).toEqualTypeOf<Agent<User, Total>>();
type(createAgent<User>({ model })).toEqualTypeOf<Agent<User>>();
type(createAgent({ model, tools: { look } })).toEqualTypeOf<Agent>();
type(createAgent({ model, tools: { refund }, policy: enforce(atMost(1, 'refund')) })).toEqualTypeOf<Agent<User>>();
createAgent({
  model,
  context: (): User => user,
  tools: { inline: tool({ description, input, run: (_args, { context }) => type(context).toEqualTypeOf<User>() }) },
  policy: ({ context }) => (context.role === 'clerk' ? 'allow' : 'ask'),
  output,
});
createAgent<User>({ model, policy: enforce(never((_call, context) => context.role === 'guest')) });

// @ts-expect-error The tool needs another context.
createAgent<{ tenant: string }>({ model, tools: { refund } });
// @ts-expect-error So it does here.
createAgent({ model, tools: { refund }, context: () => ({ tenant: 'a' }) });
// @ts-expect-error And here.
createAgent({ model }).with({ tools: { refund } });
// @ts-expect-error The rule needs another context.
createAgent<{ tenant: string }>({ model, policy: enforce(atMost<User>(1, 'refund')) });
// @ts-expect-error The role is missing.
agent.run('hi', { context: { id: 'a' } });
// @ts-expect-error So it is here.
agent.thread('t', { context: { id: 'a' } });
// @ts-expect-error The machine takes a function.
createActor(agent.machine, { input: { prompt: 'hi', context: user } });

// Output and events
const result = await agent.run('hi', { context: user });
type(result.output).toEqualTypeOf<Total | undefined>();
if (result.status === 'done') type(result.output).toEqualTypeOf<Total>();
if (result.status === 'failed') type(result.error.message).toBeString();
type(await agent.thread('t').approve('id')).toEqualTypeOf<Result<Total>>();
type(await agent.with({ instructions: '' }).run('hi')).toEqualTypeOf<Result<Total>>();
for (const stream of [agent.stream('hi'), agent.thread('t').stream.send('hi')]) {
  for await (const event of stream) {
    if (event.type === 'finish') type(event.result).toEqualTypeOf<Result<Total>>();
    if (event.type === 'waiting') type(event.pending).toEqualTypeOf<Pending[]>();
    // @ts-expect-error Only some events have text.
    event.text;
  }
}
const actor = createActor(agent.machine, { input: { prompt: 'hi', context: () => user } });
// @ts-expect-error No such event.
actor.send({ type: 'aprove' });
setup({ actors: { agent: agent.machine } }).createMachine({
  invoke: {
    src: 'agent',
    input: { prompt: 'hi', context: () => user },
    onDone: { actions: ({ event }) => type(event.output).toEqualTypeOf<Result<Total>>() },
  },
});

// The AI SDK
aiSdk(anthropic('m'), { temperature: 0, providerTools: { web_search: anthropic.tools.webSearch_20250305() } });
// @ts-expect-error A provider is no model.
aiSdk(anthropic);
