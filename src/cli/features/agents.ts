import { z } from 'zod';
import { type Agent, createAgent, type Tools, type Toolset } from '../../index.ts';
import { limitsSection, named, section, text } from '../settings.ts';
import { feature } from './feature.ts';

const child = section({
  description: z.string('expected text that tells the model when to use this agent'),
  instructions: text,
  tools: z.array(z.string(), 'expected a list of tool names').optional(),
  limits: limitsSection.optional(),
});

/** The parent's tools with these names. A toolset that holds none is left out, so that a reader stays a read. */
async function share({ options }: Agent, names: string[]): Promise<{ tools: Tools; toolsets: Toolset[] }> {
  const { tools = {}, toolsets = [] } = options;
  const pick = (all: Tools): Tools => Object.fromEntries(Object.entries(all).filter(([name]) => names.includes(name)));
  const lists = await Promise.all(toolsets.map((set) => set.list()));
  const known = [tools, ...lists].flatMap(Object.keys);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new Error(`unknown tool "${unknown}". Choose from: ${known.join(', ')}.`);
  const picked = new WeakMap<Tools, Tools>();
  return {
    tools: pick(tools),
    toolsets: toolsets
      .filter((_, at) => names.some((name) => Object.hasOwn(lists[at] ?? {}, name)))
      .map((set) => ({ list: async () => picked.getOrInsertComputed(await set.list(), pick) })),
  };
}

export const agents = feature({
  schema: named(child),
  async load(children, { agent }) {
    const { subagent } = await import('../../../tools/subagent.ts');
    const { output: _, ...inherited } = agent.options;
    const tools: Tools = {};
    for (const [name, { description, instructions, tools: names, limits }] of Object.entries(children)) {
      const own = {
        instructions,
        limits: { ...inherited.limits, ...limits },
        ...(names && (await share(agent, names))),
      };
      tools[name] = subagent(createAgent({ ...inherited, ...own }), { description });
    }
    return { tools };
  },
});
