import { writeFile } from 'node:fs/promises';
import type { Agent } from '../index.ts';
import { type InspectorOptions, openInspector } from '../inspector/index.ts';
import { visible } from '../visible.ts';
import { blameUser, EXIT, UsageError } from './exit.ts';
import type { PageFlags } from './flags.ts';
import { serveUntilStopped } from './serve-until-stopped.ts';
import { paint, printable, printNote } from './terminal.ts';

/** What the page opens on. A `question` is sent to the thread first. */
export type Showing = Omit<InspectorOptions, 'port'> & { agent: Agent; threadId?: string; question?: string };

async function exportPage({ agent, threadId, question, notice, owner }: Showing, path: string): Promise<void> {
  if (threadId === undefined) throw new UsageError('--export writes one thread. Name it with --thread.');
  // A slip must not overwrite the store or the agent.
  if (!/\.html?$/i.test(path)) throw new UsageError('--export writes a web page. Give a name that ends in .html.');
  await using inspector = await openInspector(agent, { notice });
  if (question) await agent.thread(threadId, { owner }).send(question);
  const html = await inspector.exportThread(threadId);
  await blameUser(() => writeFile(path, html), `Cannot write ${path}`);
  printNote(`Wrote ${visible(path)}. It holds the whole conversation, with every call and result.`);
}

async function servePage({ agent, threadId, question, ...options }: Showing, port?: number): Promise<void> {
  await using inspector = await blameUser(() => openInspector(agent, { ...options, port }));
  const running = new Set<string>();
  agent.watch((run) => {
    running.add(run.threadId);
    return { onEnd: () => running.delete(run.threadId) };
  });
  const asked = question && threadId && agent.thread(threadId, { owner: options.owner }).send(question);
  await serveUntilStopped(inspector.url + (threadId ? `&thread=${encodeURIComponent(threadId)}` : ''));
  // Closing the inspector would let a paused run go on.
  await Promise.all([asked, ...running.values().map((id) => agent.thread(id).cancel())]);
}

/** Serves the inspector until Ctrl-C, or writes the thread to the file that `--export` names. */
export async function showPage(showing: Showing, flags: PageFlags): Promise<number> {
  if (showing.notice) printNote(paint('dim', printable(showing.notice)));
  await (flags.export === undefined ? servePage(showing, flags.port) : exportPage(showing, flags.export));
  return EXIT.done;
}
