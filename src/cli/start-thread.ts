import { DEMO_USER } from '../../tools/demo/support/shop.ts';
import type { Agent, AgentThread } from '../index.ts';
import { readName } from '../input.ts';
import { isDefault } from './choose-store.ts';
import { mustFit } from './continue-thread.ts';
import { converse } from './converse.ts';
import { blameUser } from './exit.ts';
import { type AgentFlags, type OutputFlags, SUPPORT_AGENT, type ThreadFlags } from './flags.ts';
import { spillingTo } from './spill-store.ts';

type Flags = AgentFlags & ThreadFlags & OutputFlags;

export function ownerOf({ owner, agent }: Flags): Promise<string | undefined> | string | undefined {
  if (owner !== undefined) return blameUser(() => readName('--owner', owner));
  return agent === SUPPORT_AGENT ? DEMO_USER : undefined;
}

/** A thread to send messages to, new or stored. */
export async function openThread(agent: Agent, id: string, flags: Flags): Promise<AgentThread> {
  await blameUser(() => readName('--thread', id));
  const thread = agent.thread(id, { owner: await ownerOf(flags) });
  if (flags.thread !== undefined) await mustFit(agent.options, await thread.read());
  return thread;
}

/** Answers one question. Unless a thread or a store is asked for, a run that never waits or writes leaves no file. */
export async function answer(agent: Agent, question: string, flags: Flags): Promise<number> {
  if (flags.thread !== undefined) {
    const thread = await openThread(agent, flags.thread, flags);
    return converse(agent, (run) => thread.send(question, run), flags);
  }
  const owner = await ownerOf(flags);
  const runner = isDefault(agent.store) ? agent.with({ store: spillingTo(agent.store) }) : agent;
  return converse(runner, (run) => runner.run(question, { ...run, owner }), flags);
}
