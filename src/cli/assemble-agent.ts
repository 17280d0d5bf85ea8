import { type Agent, createAgent } from '../index.ts';
import { withoutUndefined } from '../limits.ts';
import type { Model } from '../model.ts';
import { importAgent } from './agent-module.ts';
import { chooseModel, overrideSettings } from './choose-model.ts';
import type { Config } from './config.ts';
import { applyProxy, loadDotEnv, variable } from './environment.ts';
import { blameUser, UsageError } from './exit.ts';
import type { AgentFlags } from './flags.ts';

type Tools = NonNullable<Agent['options']['tools']>;

function tuneTools(tools: Tools, settings: NonNullable<Config['tools']>): Tools {
  const tuned = { ...tools };
  for (const [name, setting] of Object.entries(settings)) {
    const tool = Object.hasOwn(tools, name) && tools[name];
    if (!tool) throw new UsageError(`tools: unknown tool "${name}". Choose from: ${Object.keys(tools).join(', ')}.`);
    tuned[name] = { ...tool, ...setting };
  }
  return tuned;
}

async function chooseModels(flags: AgentFlags, config: Config, base?: Agent): Promise<Model | readonly Model[]> {
  const settings = overrideSettings(config.model, flags);
  const keepsOwn = base && Object.keys(settings).length === 0;
  // An agent's model may live on a private server, so a guessed provider could send its prompts elsewhere.
  if (flags.agent && !keepsOwn && !settings.provider && !settings.baseURL) {
    const given = Object.keys(settings).join(', ');
    throw new UsageError(`Setting ${given} replaces the model of ${flags.agent}. Give --provider or --base-url too.`);
  }
  const first = keepsOwn ? base.options.model : await chooseModel(settings, variable('LLM_API_KEY'));
  const fallbacks = await Promise.all((config.fallbacks ?? []).map((fallback) => chooseModel(fallback)));
  return fallbacks.length > 0 ? [first, fallbacks].flat() : first;
}

/** Builds the agent that a command asks for. Flags win over `--config`, which wins over the agent's own options. */
export async function assembleAgent(flags: AgentFlags, builtIn?: Agent): Promise<Agent> {
  await loadDotEnv();
  // A scripted demo needs no network, so a broken proxy setting must not stop it.
  if (!builtIn || flags.provider || flags.model || flags.baseUrl) await applyProxy();
  const config = flags.config === undefined ? {} : await (await import('./config.ts')).loadConfig(flags.config);
  const own = flags.agent === undefined ? builtIn : await importAgent(flags.agent);
  const model = await chooseModels(flags, config, own);
  const base = own ?? createAgent({ model, tools: (await import('../../tools/demo/tools.ts')).demoTools });

  const { maxTurns: maxSteps, maxToolCalls, noProgressThreshold: noProgress } = flags;
  const limits = { ...config.limits, ...withoutUndefined({ maxSteps, maxToolCalls, noProgress }) };
  const { instructions, wrapUp } = config;
  return blameUser(() => {
    const tools = config.tools && tuneTools(base.options.tools ?? {}, config.tools);
    return base.with({ model, instructions, wrapUp, tools, limits });
  }, flags.config);
}
