import type { AgentOptions } from './options.ts';
import type { ThreadState } from './thread-state.ts';
import type { Tools } from './tool.ts';

/** The tools that the thread is in the middle of. A request may name another tool than the one that made it. */
function toolsInUse({ status, messages, unknown }: ThreadState, requestId?: string): string[] {
  const last = messages.at(-1);
  const isOpen = ['waiting', 'interrupted', 'running'].includes(status);
  const calls = isOpen && last?.role === 'assistant' ? last.calls : [];
  return [
    ...calls.filter(({ result }) => ['skipped', 'unknown'].includes(result.status)).map(({ name }) => name),
    ...unknown.filter(({ id }) => id === requestId).map(({ tool }) => tool),
  ];
}

type HasTools = Pick<AgentOptions<never>, 'tools' | 'toolsets'>;

/** An agent's own tools, and those that its toolsets hold now. */
export async function toolsOf({ tools, toolsets = [] }: HasTools): Promise<Tools> {
  return Object.assign({}, tools, ...(await Promise.all(toolsets.map((set) => set.list()))));
}

/** A tool that the thread needs and the agent lacks. Such an agent would use up an approval, and run nothing. */
export async function missingTool(
  options: HasTools,
  state?: ThreadState,
  requestId?: string,
): Promise<string | undefined> {
  const needed = state ? toolsInUse(state, requestId) : [];
  const tools = needed.length > 0 ? await toolsOf(options) : {};
  return needed.find((name) => !Object.hasOwn(tools, name));
}
