import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { addEvalFlags } from './eval-flags.ts';
import { EXIT, messageOf, UsageError } from './exit.ts';
import {
  addAgentFlags,
  addCheckFlags,
  addInspectFlags,
  addOutputFlags,
  addServeFlags,
  addSettingFlags,
  addStoreFlag,
  addThreadFlags,
  addWorkerFlags,
} from './flags.ts';
import { closeOpened } from './opened.ts';
import { withoutStorePasswords } from './store-address.ts';
import { printable, printError } from './terminal.ts';
import { type AddCommand, addThreadCommands } from './thread-program.ts';

/** Describes every command. A command's code is loaded only when it is chosen, so the rest cost nothing. */
export function createProgram(onExit: (code: number) => void): Command {
  const { description, version } = createRequire(import.meta.url)('agentchart/package.json');
  const program = new Command('agentchart')
    .description(description)
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(printable(withoutStorePasswords(text))) })
    .addHelpText('after', '\nTry `agentchart demo`. It needs no key.');

  const add: AddCommand = (usage, summary, load) => {
    const command = program.command(usage).description(summary);
    return command
      .showHelpAfterError(`See \`agentchart ${command.name()} --help\`.`)
      .action(async (...args) => onExit(await (await load()).default(...(args as never[]))));
  };

  const run = add('run [question...]', 'answer a question, with tools', () => import('./commands/run.ts'));
  run.option('-q, --query <question>', 'the question (default: the arguments, or else standard input)');
  addOutputFlags(addAgentFlags(addThreadFlags(run)));

  const demo = add(
    'demo [name]',
    'play a demo: trip (the default), tokyo, colder, shanghai, stuck or support',
    () => import('./commands/demo.ts'),
  );
  addOutputFlags(addSettingFlags(addStoreFlag(addThreadFlags(demo))));

  addInspectFlags(
    add('inspect [demo]', 'watch and step through runs in a browser', () => import('./commands/inspect.ts')),
  );

  addServeFlags(add('serve', 'serve threads over HTTP, to this machine', () => import('./commands/serve.ts')));

  addWorkerFlags(add('worker', 'run the threads that Temporal hands out', () => import('./commands/worker.ts')));

  addThreadCommands(add);

  addCheckFlags(add('check', 'search what any model could make an agent do', () => import('./commands/check.ts')));

  addEvalFlags(add('eval [cases...]', 'run cases against an agent, and grade it', () => import('./commands/eval.ts')));

  add('chart', 'print the machine as a Mermaid diagram', () => import('./commands/chart.ts'));

  return program.showHelpAfterError('See `agentchart --help`.');
}

/** Runs one command line and gives its exit code. */
export async function runCommand(args: string[]): Promise<number> {
  let code = EXIT.done;
  try {
    await createProgram((exitCode) => {
      code = exitCode;
    }).parseAsync(args, { from: 'user' });
    return code;
  } catch (error) {
    // Commander has already printed its own message.
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.misuse;
    printError(messageOf(error));
    return error instanceof UsageError ? EXIT.misuse : EXIT.failed;
  } finally {
    await closeOpened();
  }
}
