import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { EXIT, messageOf, UsageError } from './exit.ts';
import { addAgentFlags, addOutputFlags, addSettingFlags } from './flags.ts';
import { printable, printError } from './terminal.ts';

/** A file in commands/. Its default export takes commander's arguments and gives an exit code. */
type LoadCommand = () => Promise<{ default: (...args: never[]) => number | Promise<number> }>;

/** Describes every command. A command's code is loaded only when it is chosen, so the rest cost nothing. */
export function createProgram(onExit: (code: number) => void): Command {
  const { description, version } = createRequire(import.meta.url)('agentchart/package.json');
  const program = new Command('agentchart')
    .description(description)
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(printable(text)) })
    .addHelpText('after', '\nTry `agentchart demo`. It needs no key.');

  const add = (usage: string, summary: string, load: LoadCommand): Command => {
    const command = program.command(usage).description(summary);
    return command
      .showHelpAfterError(`See \`agentchart ${command.name()} --help\`.`)
      .action(async (...args) => onExit(await (await load()).default(...(args as never[]))));
  };

  const run = add('run [question...]', 'answer a question, with tools', () => import('./commands/run.ts'));
  run.option('-q, --query <question>', 'the question (default: the arguments, or else standard input)');
  addOutputFlags(addAgentFlags(run));

  const demo = add(
    'demo [name]',
    'play a demo: trip (the default), tokyo, colder, shanghai or stuck',
    () => import('./commands/demo.ts'),
  );
  addOutputFlags(addSettingFlags(demo));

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
  }
}
