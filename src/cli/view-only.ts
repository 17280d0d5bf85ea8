import { type Agent, createAgent, ToolError } from '../index.ts';
import type { Store } from '../store.ts';
import { scriptedModel } from '../testing/scripted-model.ts';

/** An agent for looking at a store. It writes nothing and runs nothing, and says `why`. `like` lends its description. */
export function viewOnly(store: Store, why: string, like?: Agent): Agent {
  const refuse = (): Promise<never> => Promise.reject(new ToolError(why));
  const { instructions, limits, tools = {} } = like?.options ?? {};
  return createAgent({
    model: { ...scriptedModel(refuse, { prices: { input: 0, output: 0 } }), provider: 'none', id: 'none' },
    instructions,
    limits,
    tools: Object.fromEntries(
      Object.entries(tools).map(([name, { description, input, effect }]) => [
        name,
        { description, input, effect, run: refuse },
      ]),
    ),
    store: {
      read: (threadId, from) => store.read(threadId, from),
      list: (filter) => store.list(filter),
      key: (key) => store.key(key),
      append: refuse,
      delete: refuse,
      renew: async () => {},
    },
  });
}
