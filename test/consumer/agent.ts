import { createAgent, tool } from 'agentchart';
import { scriptedModel } from 'agentchart/testing';
import { z } from 'zod';

const add = tool({
  description: 'Adds two numbers.',
  input: z.object({ a: z.number(), b: z.number() }),
  effect: 'read',
  run: (args) => {
    // @ts-expect-error The installed types infer the arguments, so this is no `any`.
    args.a satisfies string;
    return args.a + args.b;
  },
});

const model = scriptedModel(({ messages }) => {
  const last = messages.at(-1);
  if (last?.role === 'assistant') return { text: `The sum is ${last.calls[0]?.result.text}.` };
  return { calls: [{ name: 'add', args: { a: 2, b: 3 } }] };
});

export default createAgent({ model, tools: { add } });
