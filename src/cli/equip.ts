// Gives an agent the tools that agent.yaml asks for.
import { type Change, withChangedTools } from '../change-tools.ts';
import type { Agent, Toolset } from '../index.ts';
import type { Config } from './config.ts';
import { blameUser, UsageError } from './exit.ts';
import type { Equipment, Surroundings } from './features/feature.ts';
import { closeAtEnd } from './opened.ts';

type Place = Pick<Surroundings, 'folder' | 'storePath' | 'sources'> & { isBare: boolean };

const withDemoTools = new WeakSet<Agent>();

/** Whether the agent was given the demo tools, for want of any others. */
export const usesDemoTools = (agent: Agent): boolean => withDemoTools.has(agent);

const listed = new WeakMap<readonly Toolset[], string[]>();

/** The names of the agent's tools, with those that its toolsets held when it was equipped. */
export const toolNamesOf = ({ options: { tools = {}, toolsets = [] } }: Agent): string[] =>
  listed.get(toolsets) ?? Object.keys(tools);

const changeAgent = (agent: Agent, change: Change): Agent => agent.with(withChangedTools(agent.options, change));

const clashOf = (name: string): Error => new UsageError(`two tools are named "${name}". Rename or remove one of them.`);

function add(agent: Agent, { tools = {}, toolsets = [] }: Equipment): Agent {
  const { tools: earlier = {}, toolsets: earlierSets = [] } = agent.options;
  const clash = Object.keys(tools).find((name) => Object.hasOwn(earlier, name));
  if (clash) throw clashOf(clash);
  return agent.with({ tools: { ...earlier, ...tools }, toolsets: [...earlierSets, ...toolsets] });
}

async function checkNames({ options: { tools = {}, toolsets = [] } }: Agent, tuned: string[]): Promise<void> {
  const known = [tools, ...(await Promise.all(toolsets.map((set) => set.list())))].flatMap(Object.keys);
  listed.set(toolsets, known);
  const seen = new Set<string>();
  const clash = known.find((name) => seen.size === seen.add(name).size);
  if (clash) throw clashOf(clash);
  const unknown = tuned.find((name) => !seen.has(name));
  if (unknown) throw new UsageError(`tools: unknown tool "${unknown}". Choose from: ${known.join(', ')}.`);
}

/** Adds each configured feature's tools, or else the demo's to a bare agent, and applies the settings under `tools`. */
export async function equip(base: Agent, config: Config, { isBare, ...place }: Place): Promise<Agent> {
  // Without a config there is no feature, and no need to load their schemas.
  const { features = {} } = Object.keys(config).length > 0 ? await import('./features/index.ts') : {};
  const chosen = Object.entries(features).filter(([key]) => config[key] !== undefined);
  const isDemo = isBare && chosen.length === 0;
  const settings = new Map(Object.entries(config.tools ?? {}));
  const wraps: Change[] = [];
  const privateFiles: string[] = [];
  // Settings apply as tools arrive, so that a feature which hands on earlier tools cannot lose an approval.
  const tune: Change = (tool, name) => (settings.has(name) ? { ...tool, ...settings.get(name) } : tool);
  const tuned = (agent: Agent): Agent => (settings.size > 0 ? changeAgent(agent, tune) : agent);

  let agent = tuned(isDemo ? add(base, { tools: (await import('../../tools/demo/tools.ts')).demoTools }) : base);
  for (const [key, feature] of chosen) {
    await blameUser(async () => {
      const equipment = await feature.load(config[key], {
        ...place,
        privateFiles,
        agent: wraps.reduce(changeAgent, agent),
      });
      privateFiles.push(...(equipment.privateFiles ?? []));
      const { tools = {}, toolsets = [], wrap } = equipment;
      for (const part of [equipment, ...toolsets]) closeAtEnd(() => part.close?.());
      if (wrap) wraps.push((tool, name) => (Object.hasOwn(tools, name) ? tool : wrap(tool)));
      agent = tuned(add(agent, equipment));
    }, key);
  }
  agent = wraps.reduce(changeAgent, agent);
  await checkNames(agent, [...settings.keys()]);
  if (isDemo) withDemoTools.add(agent);
  return agent;
}
