import type { Agent, AgentThread, ThreadState } from '../index.ts';
import { missingTool } from '../missing-tool.ts';
import { assembleAgent } from './assemble-agent.ts';
import { findThread, storeOf } from './choose-store.ts';
import { converse } from './converse.ts';
import { UsageError } from './exit.ts';
import type { AgentFlags, OutputFlags } from './flags.ts';
import type { StartRun } from './play.ts';

export async function mustFit(
  options: Pick<Agent['options'], 'tools' | 'toolsets'>,
  state: ThreadState | undefined,
  requestId?: string,
): Promise<void> {
  const missing = await missingTool(options, state, requestId);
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
  if (flags.agent === undefined && flags.config === undefined)
    await mustFit({ tools: (await import('../../tools/demo/tools.ts')).demoTools }, state, requestId);
  const agent = await assembleAgent(flags);
  await mustFit(agent.options, state, requestId);
  return converse(agent, plan(agent.thread(threadId), state), flags);
}
