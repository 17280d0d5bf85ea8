import type { AgentOptions } from './options.ts';
import type { AnyTool, Tools, Toolset } from './tool.ts';

export type Change = (tool: AnyTool, name: string) => AnyTool;
type Equipped = Pick<AgentOptions, 'tools' | 'toolsets'>;

const changeTools = (tools: Tools, change: Change): Tools =>
  Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, change(tool, name)]));

/** What has not changed in a toolset keeps its identity, on which the agent's caches rest. */
function changeToolset(toolset: Toolset, change: Change): Toolset {
  const lists = new WeakMap<Tools, Tools>();
  const changed = new WeakMap<AnyTool, AnyTool>();
  const changeOnce: Change = (tool, name) => changed.getOrInsertComputed(tool, () => change(tool, name));
  return {
    list: async () => lists.getOrInsertComputed(await toolset.list(), (tools) => changeTools(tools, changeOnce)),
    offer: toolset.offer?.bind(toolset),
  };
}

/** The options that give an agent a changed version of each tool, also of those that a toolset gains later. */
export const withChangedTools = ({ tools = {}, toolsets = [] }: Equipped, change: Change): Equipped => ({
  tools: changeTools(tools, change),
  toolsets: toolsets.map((set) => changeToolset(set, change)),
});
