import { type Command, Option } from 'commander';
import { type AgentFlags, addSettingFlags, count, SUPPORT_AGENT } from './flags.ts';

export type EvalFlags = AgentFlags &
  Partial<Record<'only' | 'judges' | 'record' | 'replay' | 'out' | 'compare' | 'keep', string>> &
  Partial<Record<'json' | 'onlyWorse' | 'inspect', boolean>> & { repeat?: number; concurrency?: number };

/** Adds the flags of `eval`. It has no `--store`, since no case may touch one. */
export function addEvalFlags(command: Command): Command {
  command
    .option('-k, --repeat <n>', 'trials of each case, for pass^k (default: 1)', count)
    .option('--concurrency <n>', 'trials at once (default: 4)', count)
    .option('--only <text>', 'run the cases whose names contain this')
    .option('--judges <file>', 'a module that exports the functions named under `judge`')
    .addOption(new Option('--record <file>', "write the model's replies to a file").conflicts('only'))
    .addOption(
      new Option('--replay <file>', 'answer from a recording, with no key').conflicts([
        'record',
        'provider',
        'model',
        'baseUrl',
      ]),
    )
    .optionsGroup('Output:')
    .option('--json', 'print the report as JSON')
    .option('--out <file>', 'write the report as JSON, too')
    .option('--compare <file>', 'name what got worse since this report')
    .option('--only-worse', 'with --compare, do not fail for a case that was as bad before')
    .option('--inspect', 'open the failed cases in the inspector')
    .option('--keep <file>', 'save the failed threads in a SQLite file, for `agentchart inspect --store`')
    .optionsGroup('Agent:')
    .option('-a, --agent <file>', `a module whose default export is an agent, or ${SUPPORT_AGENT}`)
    .option('-c, --config <file>', 'a YAML file of settings, such as agent.yaml');
  return addSettingFlags(command);
}
