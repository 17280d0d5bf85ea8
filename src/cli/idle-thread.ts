import { type AgentThread, createAgent } from '../index.ts';
import { scriptedModel } from '../testing/scripted-model.ts';
import { findThread, storeOf } from './choose-store.ts';
import type { StoreFlags } from './flags.ts';

/** A stored thread to cancel or delete. Neither asks the model anything, so neither needs a key. */
export async function idleThread(threadId: string, flags: StoreFlags): Promise<AgentThread> {
  const chosen = await storeOf(flags);
  await findThread(chosen, threadId);
  return createAgent({ model: scriptedModel([]), store: chosen.store }).thread(threadId);
}
