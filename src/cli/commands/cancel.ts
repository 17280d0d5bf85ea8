import { EXIT } from '../exit.ts';
import type { StoreFlags } from '../flags.ts';
import { idleThread } from '../idle-thread.ts';
import { printNote } from '../terminal.ts';

export default async function cancel(threadId: string, flags: StoreFlags): Promise<number> {
  const thread = await idleThread(threadId, flags);
  const isOver = ['done', 'stopped', 'failed'].includes((await thread.read())?.status ?? '');
  const result = isOver ? undefined : await thread.cancel();
  if (result?.status === 'failed') throw new Error(result.error.message);
  const isCancelled = result?.reason === 'cancelled';
  printNote(isCancelled ? 'The run was cancelled.' : 'Nothing was changed: the run had already ended.');
  return isCancelled ? EXIT.done : EXIT.ignored;
}
