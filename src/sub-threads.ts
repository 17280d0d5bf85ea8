// A sub-agent's thread lives in its parent's store, named after the call that runs it.
import type { Store } from './store.ts';

export const subThreadId = (threadId: string, ref: string): string => `${threadId}/~${ref}`;

/** How many parents a thread has. */
export const depthOf = (threadId: string): number => threadId.split('/~').length - 1;

/** Deletes a thread, and first those of its sub-agents. A call that runs one always charges for it. */
export async function deleteThread(store: Store, threadId: string): Promise<void> {
  const { entries = [] } = (await store.read(threadId, 0)) ?? {};
  const refs = entries.flatMap(({ facts }) =>
    facts.flatMap((fact) => (fact.type === 'call.charged' ? [fact.ref] : [])),
  );
  for (const ref of new Set(refs)) await deleteThread(store, subThreadId(threadId, ref));
  await store.delete(threadId);
}
