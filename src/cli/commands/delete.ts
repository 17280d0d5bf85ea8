import { EXIT } from '../exit.ts';
import type { StoreFlags } from '../flags.ts';
import { idleThread } from '../idle-thread.ts';
import { printNote } from '../terminal.ts';

export default async function remove(threadId: string, flags: StoreFlags): Promise<number> {
  await (await idleThread(threadId, flags)).delete();
  printNote('The thread was deleted. Its business keys stay.');
  return EXIT.done;
}
