import type { AgentOptions } from './options.ts';
import type { ThreadState } from './thread-state.ts';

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

/** A tool that the thread needs and the agent lacks. Such an agent would use up an approval, and run nothing. */
export function missingTool(
  { tools = {} }: Pick<AgentOptions<never>, 'tools'>,
  state?: ThreadState,
  requestId?: string,
) {
  return state && toolsInUse(state, requestId).find((name) => !Object.hasOwn(tools, name));
}
