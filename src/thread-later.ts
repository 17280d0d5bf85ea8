// Work that one process stores and another runs.
import { apply, type Fact } from '../machines/facts.ts';
import { callByRef } from '../machines/thread.ts';
import { keyChange } from './keys.ts';
import type { Setup } from './options.ts';
import { withdraws } from './publisher.ts';
import { FORMAT, type Loaded, storeFailed } from './replay.ts';
import { stateOf } from './thread-state.ts';

/** Whether the thread may go on with nobody asking. A fork that nobody has used may not, nor may a stopped run. */
export function isUnfinished({ thread: { ending, inbox }, position, received }: Loaded): boolean {
  if (position <= 1 && received.size === 0) return false;
  return !ending || (ending.status !== 'stopped' && inbox.length > 0);
}

/** Whether it is unfinished, and waits for no person. */
export const hasWork = (loaded: Loaded): boolean => isUnfinished(loaded) && stateOf('', loaded).status !== 'waiting';

/** Stores a command's facts and takes no lease. False if another writer came first. */
export async function storeForLater(
  { store, toolbox }: Setup,
  threadId: string,
  loaded: Loaded,
  facts: Fact[],
): Promise<boolean> {
  const thread = apply(loaded.thread, facts);
  const status = stateOf(threadId, { ...loaded, thread }).status === 'waiting' ? 'waiting' : 'running';
  const outcome = await store
    .append(threadId, {
      position: loaded.position,
      entry: { format: FORMAT, facts, at: facts.map(() => Date.now()) },
      driver: { holder: '', leaseMs: 0, status, owner: thread.owner },
      settle: facts.flatMap((fact) => keyChange(threadId, loaded.thread, fact) ?? []),
      durable: true,
    })
    .catch(storeFailed);
  if (outcome !== 'stored') return false;
  await Promise.allSettled(
    facts.map(async (fact) => {
      const call = fact.type === 'call.settled' && callByRef(loaded.thread, fact.ref);
      if (call && withdraws(fact, call))
        await toolbox.all.get(call.name)?.tool.withdraw?.({ ref: call.ref, threadId, store });
    }),
  );
  return true;
}
