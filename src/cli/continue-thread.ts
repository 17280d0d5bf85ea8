import type { AgentThread, ThreadState } from '../index.ts';
import { assembleAgent } from './assemble-agent.ts';
import { findThread, storeOf } from './choose-store.ts';
import { converse } from './converse.ts';
import { UsageError } from './exit.ts';
import type { AgentFlags, OutputFlags } from './flags.ts';
import type { StartRun } from './play.ts';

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

/** The wrong agent would use up an approval, and then find no tool to run. */
export function mustFit(tools: object | undefined, state: ThreadState | undefined, requestId?: string): void {
  const missing = state && toolsInUse(state, requestId).find((name) => !Object.hasOwn(tools ?? {}, name));
  if (!missing) return;
  throw new UsageError(
    `The thread needs the tool "${missing}", which this agent does not have. Nothing was changed.\n` +
      'Give the --agent that began it. If the tool is gone for good, end the run with `agentchart cancel`.',
  );
}

/** Goes on with a stored thread. `plan` may refuse by throwing, which changes nothing. */
export async function continueThread(
  { threadId, requestId }: { threadId: string; requestId?: string },
  flags: AgentFlags & OutputFlags,
  plan: (thread: AgentThread, state: ThreadState) => StartRun,
): Promise<number> {
  const state = await findThread(await storeOf(flags), threadId);
  // A forgotten --agent is named as such, before a missing key can take the blame.
  if (flags.agent === undefined) mustFit((await import('../../tools/demo/tools.ts')).demoTools, state, requestId);
  const agent = await assembleAgent(flags);
  mustFit(agent.options.tools, state, requestId);
  return converse(agent, plan(agent.thread(threadId), state), flags);
}
