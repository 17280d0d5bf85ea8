import { visible } from '../visible.ts';
import { chatWith } from './commands/chat.ts';
import { blameUser, EXIT, UsageError } from './exit.ts';
import type { InspectFlags } from './flags.ts';
import { hasTerminal } from './prompt.ts';
import { serveUntilStopped } from './serve-until-stopped.ts';
import type { Showing } from './show-page.ts';
import { answer } from './start-thread.ts';
import { paint, printable, printNote } from './terminal.ts';

const CANCELLED = 130;

/** Must come before anything is loaded or run. */
export function warnOfStately({ statelyUrl }: InspectFlags): void {
  const host = statelyUrl === undefined ? 'stately.ai' : (URL.parse(statelyUrl)?.host ?? statelyUrl);
  const warning = `The run's content (messages, calls and results) is shown in a page from ${visible(host)}.`;
  printNote(`${paint('yellow', warning)} Nothing is sent until you open the link.`);
}

/** Runs a demo or a chat in the terminal, and shows it in Stately's inspector. */
export async function showInStately({ agent, question, notice, owner }: Showing, given: InspectFlags): Promise<number> {
  const { openStately } = await import('../inspector/stately.ts').catch((cause: NodeJS.ErrnoException) => {
    if (!cause.message.includes("'@statelyai/inspect'")) throw cause;
    throw new UsageError('--stately needs a package. Install it: npm install --save-dev @statelyai/inspect', { cause });
  });
  await using stately = await blameUser(() => openStately(agent, { url: given.statelyUrl, port: given.port }));
  const flags = { ...given, owner, step: given.step ?? (hasTerminal() && !given.break) };
  printNote(`Open ${stately.url}`);
  if (question && notice) printNote(paint('dim', printable(notice)));
  const code = await (question ? answer(agent, question, flags) : chatWith(agent, flags));
  if (code === CANCELLED || code === EXIT.terminated || (!question && hasTerminal())) return code;
  await serveUntilStopped(stately.url);
  return code;
}
