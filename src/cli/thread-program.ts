import { type Command, Option } from 'commander';
import { addAgentFlags, addOutputFlags, addStoreFlags, addThreadFlags, count } from './flags.ts';

/** A file in commands/. Its default export takes commander's arguments and gives an exit code. */
export type LoadCommand = () => Promise<{ default: (...args: never[]) => number | Promise<number> }>;
export type AddCommand = (usage: string, summary: string, load: LoadCommand) => Command;

const STATUSES = ['waiting', 'running', 'interrupted', 'done', 'stopped', 'failed'];

const addRunFlags = (command: Command): Command => addOutputFlags(addAgentFlags(command));
const addDecisionFlags = (command: Command): Command =>
  addRunFlags(command.option('--by <name>', 'who decides, for the record (default: your user name)'));

/** Describes the commands that work on stored threads. */
export function addThreadCommands(add: AddCommand): void {
  addRunFlags(
    addThreadFlags(add('chat', 'talk to an agent, and answer its requests', () => import('./commands/chat.ts'))),
  );

  addStoreFlags(
    add('threads', 'list the stored threads, latest change first', () => import('./commands/threads.ts'))
      .addOption(new Option('--status <status>', 'only those with this status').choices(STATUSES))
      .option('--owner <id>', "only this owner's")
      .option('--limit <n>', 'at most this many', count)
      .option('--json', 'print them as JSON'),
  );
  addStoreFlags(
    add('show <thread>', "print a thread's history, decisions and requests", () => import('./commands/show.ts')).option(
      '--json',
      'print all of it as JSON',
    ),
  );

  // The request is always named, so that a command that is run twice cannot answer a later one.
  addDecisionFlags(
    add('approve <thread> <request>', 'approve a call, or answer a question', () => import('./commands/approve.ts'))
      .addOption(new Option('--args <json>', 'the arguments to run it with instead').conflicts('answer'))
      .option('--answer <text>', 'the answer to a question'),
  );
  addDecisionFlags(
    add('deny <thread> <request>', 'refuse a call or a question', () => import('./commands/deny.ts')).option(
      '--reason <text>',
      'what the model is told',
    ),
  );
  addDecisionFlags(
    add(
      'resolve <thread> <request>',
      'say what became of a write whose outcome is unknown',
      () => import('./commands/resolve.ts'),
    )
      .option('--result <text>', 'it took effect, with this result')
      .option('--error <text>', 'it did not take effect, for this reason')
      .option('--retry', 'it did not take effect, and may run again'),
  );
  addRunFlags(add('resume <thread>', 'go on after a crash or a failure', () => import('./commands/resume.ts')));
  addStoreFlags(
    add('cancel <thread>', "stop a thread's run and withdraw its requests", () => import('./commands/cancel.ts')),
  );
  addStoreFlags(add('delete <thread>', 'remove a thread', () => import('./commands/delete.ts')));
}
