import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Agent, createAgent } from '../index.ts';
import { withoutUndefined } from '../limits.ts';
import type { Model } from '../model.ts';
import type { Store } from '../store.ts';
import { importAgent } from './agent-module.ts';
import { chooseModel, overrideSettings } from './choose-model.ts';
import { chooseStore, configOf, ledgerBeside } from './choose-store.ts';
import type { Config } from './config.ts';
import { applyProxy, loadDotEnv, variable } from './environment.ts';
import { equip, usesDemoTools } from './equip.ts';
import { blameUser, UsageError } from './exit.ts';
import { type AgentFlags, SUPPORT_AGENT } from './flags.ts';
import { isFile } from './store-address.ts';
import { startTelemetry } from './telemetry.ts';
import { printNote } from './terminal.ts';

/** For a command that has no use for the real ones, and so must not need their keys. */
type StandIns = { model?: Model; store?: Store };

async function chooseModels(flags: AgentFlags, config: Config, base?: Agent): Promise<Model | readonly Model[]> {
  const settings = overrideSettings(config.model, flags);
  const keepsOwn = base && Object.keys(settings).length === 0;
  // An agent's model may live on a private server, so a guessed provider could send its prompts elsewhere.
  if (flags.agent && flags.agent !== SUPPORT_AGENT && !keepsOwn && !settings.provider && !settings.baseURL) {
    const given = Object.keys(settings).join(', ');
    throw new UsageError(`Setting ${given} replaces the model of ${flags.agent}. Give --provider or --base-url too.`);
  }
  const first = keepsOwn ? base.options.model : await chooseModel(settings, variable('LLM_API_KEY'));
  const fallbacks = await Promise.all((config.fallbacks ?? []).map((fallback) => chooseModel(fallback)));
  return fallbacks.length > 0 ? [first, fallbacks].flat() : first;
}

async function loadAgent(name: string, storePath: string | undefined): Promise<Agent> {
  if (name !== SUPPORT_AGENT) return (await importAgent(name)).agent;
  const { supportOptions } = await import('../../tools/demo/support/agent.ts');
  const { fileLedger } = await import('../../tools/demo/support/file-ledger.ts');
  return createAgent(supportOptions(fileLedger(ledgerBeside(storePath)))) as Agent;
}

/** Says what about a built-in agent is not real. */
export function noticeOf(agent: Agent, flags: AgentFlags, isDemo = flags.agent === SUPPORT_AGENT) {
  if (!isDemo)
    return usesDemoTools(agent) ? 'Using the demo tools, whose data is fixed. Bring your own with --agent.' : undefined;
  return [agent.options.model].flat()[0]?.provider === 'scripted'
    ? 'The model is scripted and the data is fixed. Add --provider for a real model.'
    : 'The model is real, but the data is fixed.';
}

/** Either file can start programs, so neither is read just because it is there. */
function noteUnnamedFile(): void {
  const files = Object.entries({ 'agent.yaml': '--config', 'agent.ts': '--agent' });
  const [file, flag] = files.find(([file]) => existsSync(file)) ?? [];
  if (file) printNote(`${file} is read only if you name it: ${flag} ${file}`);
}

/** Builds the agent that a command asks for. Flags win over `--config`, which wins over the agent's own options. */
export async function assembleAgent(flags: AgentFlags, builtIn?: Agent, standIns: StandIns = {}): Promise<Agent> {
  if (!builtIn && flags.agent === undefined && flags.config === undefined) noteUnnamedFile();
  await loadDotEnv();
  // A scripted demo needs no network, so a broken proxy setting must not stop it.
  const isDemo = builtIn || flags.agent === SUPPORT_AGENT;
  if (!isDemo || flags.provider || flags.model || flags.baseUrl) await applyProxy();
  const instrument = await startTelemetry();
  const config = await configOf(flags);
  const storePath = flags.store ?? config.store;
  const own = flags.agent === undefined ? builtIn : await loadAgent(flags.agent, storePath);
  // A file is opened only when it is used, but a server is connected to at once.
  const spared = storePath !== undefined && !isFile(storePath) && standIns.store;
  const { store, path } = spared ? { store: spared, path: undefined } : await chooseStore(storePath, own);
  const model = standIns.model ?? (await chooseModels(flags, config, own));
  const { maxTurns: maxSteps, maxToolCalls, noProgressThreshold: noProgress } = flags;
  const limits = { ...config.limits, ...withoutUndefined({ maxSteps, maxToolCalls, noProgress }) };
  const { instructions, wrapUp } = config;
  return blameUser(async () => {
    const base = (own ?? createAgent({ model })).with({ model, instructions, wrapUp, limits, store });
    const folder = dirname(resolve(flags.config ?? 'agent.yaml'));
    const sources = [flags.config, flags.agent].flatMap((file) =>
      file && file !== SUPPORT_AGENT ? resolve(file) : [],
    );
    return equip(instrument(base), config, { folder, sources, storePath: path, isBare: !own });
  }, flags.config);
}
