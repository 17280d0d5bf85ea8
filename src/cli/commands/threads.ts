import { listThreads, type ThreadQuery } from '../../thread-state.ts';
import { visible } from '../../visible.ts';
import { isAbsent, storeOf } from '../choose-store.ts';
import { EXIT } from '../exit.ts';
import type { OutputFlags, StoreFlags } from '../flags.ts';
import { printAnswer, printNote, timestamp } from '../terminal.ts';

export default async function threads(flags: StoreFlags & ThreadQuery & OutputFlags): Promise<number> {
  const { status, owner, limit } = flags;
  const chosen = await storeOf(flags);
  const found = isAbsent(chosen) ? [] : await listThreads(chosen.store, { status, owner, limit });
  if (flags.json) printAnswer(JSON.stringify(found, null, 2));
  else if (found.length === 0) printNote(`No threads found in ${visible(chosen.name)}.`);
  else {
    const width = found.reduce((widest, { id }) => Math.max(widest, visible(id).length), 'THREAD'.length);
    const row = (id: string, status: string, updated: string, owner: string): string =>
      [visible(id).padEnd(width), status.padEnd(11), updated.padEnd(20), visible(owner)].join('  ').trimEnd();
    const rows = found.map((thread) => row(thread.id, thread.status, timestamp(thread.updatedAt), thread.owner ?? ''));
    printAnswer([row('THREAD', 'STATUS', 'UPDATED', 'OWNER'), ...rows].join('\n'));
  }
  return EXIT.done;
}
