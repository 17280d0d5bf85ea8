import type { AgentThread, Pending } from '../index.ts';
import type { StartRun } from './play.ts';
import { CTRL_C, CTRL_D, dropTypeAhead, prompt, type Typed } from './prompt.ts';
import { describeRequest } from './requests.ts';
import { paint, printNote } from './terminal.ts';
import { userName } from './user-name.ts';

type Thread = AgentThread<unknown>;
type Choice = StartRun | Exclude<Typed, string>;

/** Asks until `read` makes something of the answer. There is no default, so a stray Enter decides nothing. */
async function choose(label: string, read: (answer: string) => StartRun | undefined): Promise<Choice> {
  for (;;) {
    const typed = await prompt(paint('bold', label));
    const choice = typeof typed === 'string' ? read(typed) : typed;
    if (choice) return choice;
  }
}

function ask(thread: Thread, { id, kind }: Pending): Promise<Choice> {
  const by = userName();
  if (kind === 'question') {
    return choose('Answer: ', (value) => (value ? (run) => thread.approve(id, { ...run, by, value }) : undefined));
  }
  if (kind === 'approval') {
    return choose('Approve? [y, n, or n and a reason] ', (answer) => {
      if (/^y(es)?$/i.test(answer)) return (run) => thread.approve(id, { ...run, by });
      const denial = answer.match(/^no?(?:[\s,:]+(.*))?$/is);
      return denial ? (run) => thread.deny(id, denial[1] || undefined, { ...run, by }) : undefined;
    });
  }
  const resolutions = new Map([
    ['happened', { result: 'A person confirmed that it took effect.' }],
    ['failed', { error: 'A person confirmed that it did not take effect.' }],
    ['retry', { retry: true as const }],
  ]);
  return choose('Check, then say which. [happened, failed, retry] ', (answer) => {
    const resolution = resolutions.get(answer.toLowerCase());
    return resolution && ((run) => thread.resolve(id, resolution, { ...run, by }));
  });
}

/** Puts a request to the person at the terminal, and gives what they chose to do. Ctrl-D leaves it waiting. */
export async function askPerson(thread: Thread, request: Pending): Promise<StartRun | undefined> {
  await dropTypeAhead();
  printNote(describeRequest(request));
  const choice = await ask(thread, request);
  if (choice === CTRL_D) return undefined;
  if (choice !== CTRL_C) return choice;
  return (run) => {
    // In raw mode the terminal sends no signal of its own.
    process.emit('SIGINT', 'SIGINT');
    return thread.cancel({ onEvent: run.onEvent });
  };
}
