import { type Command, InvalidArgumentError, Option } from 'commander';

export type ModelFlags = { provider?: string; model?: string; baseUrl?: string };
export type LimitFlags = { maxTurns?: number; maxToolCalls?: number; noProgressThreshold?: number };
export type AgentFlags = ModelFlags & LimitFlags & { agent?: string; config?: string };
export type OutputFlags = { json?: boolean; quiet?: boolean };

function count(text: string): number {
  const value = Number(text);
  if (Number.isSafeInteger(value) && value > 0) return value;
  throw new InvalidArgumentError('Give a whole number above 0.');
}

/** Adds the flags that choose a model and set limits. */
export function addSettingFlags(command: Command): Command {
  const noProgress = new Option('--no-progress-threshold <n>', 'stop after this many steps in a row with nothing new');
  // Commander takes any flag that begins with --no- to switch another off.
  noProgress.negate = false;
  return command
    .optionsGroup('Model:')
    .option('-p, --provider <name>', 'openai, anthropic, deepseek, openrouter, groq, gemini or ollama')
    .option('-m, --model <id>', "the model (default: the provider's own)")
    .option('--base-url <url>', 'another server, by default OpenAI-compatible; its key is LLM_API_KEY')
    .optionsGroup('Limits:')
    .option('--max-turns <n>', 'most replies from the model', count)
    .option('--max-tool-calls <n>', 'most tool calls', count)
    .addOption(noProgress.argParser(count));
}

/** Adds the flags that say which agent to use, and those that change it. */
export function addAgentFlags(command: Command): Command {
  command
    .optionsGroup('Agent:')
    .option('-a, --agent <file>', 'a module whose default export is an agent (default: the demo tools)')
    .option('-c, --config <file>', 'a YAML file of settings, such as agent.yaml');
  return addSettingFlags(command);
}

/** Adds the flags that shape what a run prints. */
export function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .option('--json', 'print the whole result as JSON')
    .option('--quiet', 'print no trace');
}
