import type { Settings } from '../machines/events.ts';
import { tokensIn } from '../machines/tokens.ts';
import { checkLimit, type Limits, type ResolvedLimits, resolveLimits } from './limits.ts';
import { memory } from './memory-store.ts';
import type { Model, ToolSpec } from './model.ts';
import type { Policy } from './policy.ts';
import { type CompiledSchema, compileSchema, type Schema } from './schema.ts';
import type { Store } from './store.ts';
import type { AnyTool, Toolset } from './tool.ts';
import { Toolbox } from './toolbox.ts';
import { checkTraffic } from './traffic.ts';
import type { Watcher } from './watch.ts';

export type AgentOptions<Context = unknown, Output extends Schema | undefined = Schema | undefined> = {
  /** Later models in a list are fallbacks. */
  model: Model | readonly Model[];
  instructions?: string;
  tools?: Record<string, AnyTool<Context>>;
  toolsets?: readonly Toolset<Context>[];
  limits?: Limits;
  /** At a limit, buys one closing reply without tools. The status stays `stopped`. */
  wrapUp?: boolean;
  /** The schema of `result.output`. */
  output?: Output;
  policy?: Policy<Context>;
  /** In memory by default. */
  store?: Store;
  /** How any process rebuilds a thread's context. `owner` is empty for a thread that has none. */
  context?: (thread: { owner: string; threadId: string }) => Context | undefined | Promise<Context | undefined>;
};

/** An agent's options, checked and compiled. */
export type Setup = {
  models: readonly Model[];
  instructions: string | undefined;
  toolbox: Toolbox;
  limits: ResolvedLimits;
  settings: Settings;
  output: CompiledSchema | undefined;
  policy: Policy | undefined;
  store: Store;
  context: AgentOptions['context'];
  watchers: Set<Watcher>;
};

const NAMES = [
  'model',
  'instructions',
  'tools',
  'toolsets',
  'limits',
  'wrapUp',
  'output',
  'policy',
  'store',
  'context',
];

function checkModels(models: readonly Model[], limits: Limits): void {
  if (models.length === 0 || models.some((model) => typeof model?.reply !== 'function')) {
    throw new TypeError('An agent needs a model, such as openai("gpt-5") from "agentchart/openai".');
  }
  for (const model of models) {
    const { id, prices, contextWindow } = model;
    checkTraffic(`model "${id}"`, model);
    checkLimit(`The contextWindow of model "${id}"`, contextWindow, true);
    if (!prices && limits.maxCost === undefined) continue;
    const { input, output, cachedInput = 0, cacheWrite = 0 } = prices ?? {};
    if ([input, output, cachedInput, cacheWrite].every((price) => Number.isFinite(price) && Number(price) >= 0))
      continue;
    throw new TypeError(`To count cost, model "${id}" needs prices: { input, output }, each for a million tokens.`);
  }
}

/** The tokens that a request takes beside its history. */
export const overheadOf = (instructions = '', tools: readonly ToolSpec[]): number =>
  tokensIn(instructions + JSON.stringify(tools));

export function setUp(options: AgentOptions): Setup {
  // A misspelt `policy` or `store` must not pass for none.
  const stray = Object.keys(options).find((name) => !NAMES.includes(name));
  if (stray) throw new TypeError(`An agent has no option "${stray}". Choose from: ${NAMES.join(', ')}.`);
  const models = [options.model].flat();
  const limits = resolveLimits(options.limits);
  checkModels(models, limits);
  const output = options.output && compileSchema(options.output);
  const format =
    output && `Give your final answer as JSON alone, matching this JSON Schema:\n${JSON.stringify(output.json)}`;
  const { maxSteps, maxToolCalls, noProgress, maxTokens = null, maxCost = null, timeoutMs = null } = limits;
  const instructions = [options.instructions, format].filter(Boolean).join('\n\n').toWellFormed() || undefined;
  const toolbox = new Toolbox(options.tools ?? {}, options.toolsets ?? []);
  const windows = models.map(({ contextWindow }) => limits.contextWindow ?? contextWindow ?? null);
  const overhead = windows.some(Boolean)
    ? overheadOf(
        instructions,
        [...toolbox.all.values()].map(({ spec }) => spec),
      )
    : 0;
  const wrapUp = options.wrapUp ?? false;
  return {
    models,
    instructions,
    toolbox,
    limits,
    settings: { maxSteps, maxToolCalls, noProgress, maxTokens, maxCost, timeoutMs, wrapUp, windows, overhead },
    output,
    policy: options.policy,
    store: options.store ?? memory(),
    context: options.context,
    watchers: new Set(),
  };
}
