import { type Command, InvalidArgumentError, Option } from 'commander';

export type ModelFlags = { provider?: string; model?: string; baseUrl?: string };
export type LimitFlags = { maxTurns?: number; maxToolCalls?: number; noProgressThreshold?: number };
export type StoreFlags = { agent?: string; config?: string; store?: string };
export type AgentFlags = ModelFlags & LimitFlags & StoreFlags;
export type ThreadFlags = { thread?: string; owner?: string };
export type StepFlags = { step?: boolean; break?: string[] };
export type OutputFlags = StepFlags & { json?: boolean; quiet?: boolean };
export type DecisionFlags = AgentFlags & OutputFlags & { by?: string };
export type CheckFlags = { agent: string; json?: boolean; inspect?: boolean } & Partial<
  Record<'calls' | 'perStep' | 'crashes' | 'timeout' | 'maxStates', number>
>;

export type ServeFlags = AgentFlags & { owner?: string; port?: number };
export type WorkerFlags = AgentFlags & { taskQueue?: string; concurrency?: number };
export type PageFlags = { port?: number; export?: string };
export type InspectFlags = AgentFlags &
  ThreadFlags &
  StepFlags &
  PageFlags & { trace?: string; violation?: number; stately?: true; statelyUrl?: string };

export const DEFAULT_STORE = 'agentchart.db';
/** The name by which `--agent` gives the support demo's agent. */
export const SUPPORT_AGENT = 'demo:support';

export function count(text: string): number {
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

/** Adds the flag that names the store of threads. */
export const addStoreFlag = (command: Command): Command =>
  command.option(
    '--store <address>',
    `a SQLite file, a postgres:// URL, or env:NAME for a URL in a variable (default: the agent's own store, or ${DEFAULT_STORE})`,
  );

/** Adds the flags that say where threads are kept. */
export function addStoreFlags(command: Command): Command {
  command
    .optionsGroup('Agent:')
    .option('-a, --agent <file>', `a module whose default export is an agent, or ${SUPPORT_AGENT}`)
    .option('-c, --config <file>', 'a YAML file of settings, such as agent.yaml');
  return addStoreFlag(command);
}

/** Adds the flags that say which agent to use, and those that change it. */
export const addAgentFlags = (command: Command): Command => addSettingFlags(addStoreFlags(command));

/** Adds the flags that say where a message goes, and whose it is. */
export function addThreadFlags(command: Command): Command {
  return command
    .optionsGroup('Thread:')
    .option('-t, --thread <id>', 'the thread to begin or go on with (default: a new one)')
    .option('--owner <id>', 'whose thread it is; the agent builds its context from this');
}

function addStepFlags(command: Command): Command {
  return command
    .optionsGroup('Stepping:')
    .option('--step', 'start paused, and go one effect at a time')
    .option('--break <name>', 'pause at this state or tool; may be repeated', (name, earlier: string[] = []) => [
      ...earlier,
      name,
    ]);
}

/** Adds the flags that shape how a run is shown. */
export function addOutputFlags(command: Command): Command {
  return addStepFlags(command)
    .optionsGroup('Output:')
    .option('--json', 'print the whole result as JSON')
    .option('--quiet', 'print no trace');
}

/** Adds the flags of `check`, which win over the module's `checks`. */
export function addCheckFlags(command: Command): Command {
  return command
    .requiredOption('-a, --agent <file>', `a module that exports an agent and its \`checks\`, or ${SUPPORT_AGENT}`)
    .option('--calls <n>', 'most calls in a run (default: 3)', count)
    .option('--per-step <n>', 'most calls in one step (default: 2)', count)
    .option('--crashes <n>', 'most crashes in a run (default: 1)', (text) => (text === '0' ? 0 : count(text)))
    .option('--timeout <seconds>', 'give up after this long (default: 120)', count)
    .option('--max-states <n>', 'give up after this many states (default: a million)', count)
    .option('--json', 'print the report as JSON')
    .option('--inspect', 'open the first violation in the inspector');
}

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError('Give a port from 1 to 65535, or 0 for any free one.');
}

/** Adds the flags of `serve`. */
export function addServeFlags(command: Command): Command {
  command
    .option('--port <n>', 'the port on this machine (default: any free one)', port)
    .option('--owner <id>', 'whose threads to serve (default: your user name)');
  return addAgentFlags(command);
}

/** Adds the flags of `worker`. */
export function addWorkerFlags(command: Command): Command {
  command
    .option('--task-queue <name>', "Temporal's task queue for this agent (default: agentchart)")
    .option('--concurrency <n>', 'most threads at once (default: 100)', count);
  return addAgentFlags(command);
}

/** Adds the flags of `inspect`. */
export function addInspectFlags(command: Command): Command {
  const notForTrace = ['thread', 'owner', 'store', 'config', 'step', 'break', 'provider', 'model', 'baseUrl'];
  command
    .option('--port <n>', 'the port on this machine (default: any free one)', port)
    .option('--export <file>', 'write the thread as one HTML file, and exit')
    .addOption(new Option('--trace <file>', 'show a violation from `agentchart check --json`').conflicts(notForTrace))
    .option('--violation <n>', 'which violation of --trace (default: 1)', count)
    .addOption(
      new Option('--stately', "show the run in Stately's inspector, a page from stately.ai").conflicts([
        'export',
        'trace',
      ]),
    )
    .addOption(
      new Option('--stately-url <url>', "another address for Stately's page")
        .implies({ stately: true })
        .conflicts(['export', 'trace']),
    );
  return addStepFlags(addAgentFlags(addThreadFlags(command)));
}
