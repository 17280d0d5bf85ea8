import type { Settings } from '../machines/events.ts';
import { tokensIn } from '../machines/tokens.ts';
import { checkOptions, type Kinds } from './check-options.ts';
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

export const AGENT_OPTIONS: Kinds<AgentOptions> = {
  model: [],
  instructions: ['text'],
  tools: ['an object'],
  toolsets: [],
  limits: ['an object'],
  wrapUp: ['a boolean'],
  output: [],
  policy: ['a function'],
  store: [],
  context: ['a function'],
};

export const TOOL_OPTIONS: Kinds<AnyTool> = {
  description: ['text'],
  input: [],
  run: [],
  effect: [],
  approval: ['a boolean', 'a function'],
  available: ['a function'],
  key: ['a function'],
  reconcile: ['a function'],
  timeoutMs: [],
  retries: [],
  parallel: ['a boolean'],
  polls: ['a boolean'],
  breaker: [],
  throttle: [],
  fallback: ['a function'],
  parameters: ['an object'],
  version: ['text'],
  resumable: ['a boolean'],
  withdraw: ['a function'],
  agent: ['an object'],
};

const KEYWORD = /^(type|enum|const|items|required|\$\w+|\w+Of|\w*[pP]roperties)$/;
const isStandard = (value: unknown): boolean => '~standard' in Object(value);

/** JSON Schema ignores what it does not know, so a bare list of fields would let anything through. */
function checkSchema(label: string, schema: unknown): void {
  if (schema === undefined || isStandard(schema)) return;
  const entries = Object.entries(Object(schema));
  const hasKeyword = entries.length === 0 || entries.some(([key]) => KEYWORD.test(key));
  if (typeof schema === 'object' && hasKeyword && !entries.some(([, value]) => isStandard(value))) return;
  throw new TypeError(`${label} must be a schema, such as z.object({ … }) or { type: 'object', properties }.`);
}

function checkAgent(options: AgentOptions): void {
  checkOptions('An agent', options, AGENT_OPTIONS);
  checkSchema('The output', options.output);
  if (options.store !== undefined && typeof options.store?.append !== 'function') {
    throw new TypeError('store must be a store, such as sqlite("threads.db") from "agentchart/sqlite".');
  }
  if (options.policy && 'permit' in options.policy) throw new TypeError('A rule is no policy. Write enforce(rule).');
  for (const [name, tool] of Object.entries(options.tools ?? {})) {
    // The toolbox says what something that is no tool at all lacks.
    checkOptions(`Tool "${name}"`, { ...tool }, TOOL_OPTIONS);
    checkSchema(`The input of tool "${name}"`, tool?.input);
  }
}

function checkModels(models: readonly Model[], limits: Limits): void {
  if (models.some((model) => model instanceof Promise)) throw new TypeError('The model is a promise. Await it.');
  if (models.some((model) => 'doStream' in Object(model))) {
    throw new TypeError('Wrap a model of the AI SDK in aiSdk() from "agentchart/ai-sdk".');
  }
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
  checkAgent(options);
  const models = [options.model].flat();
  const limits = resolveLimits(options.limits);
  checkModels(models, limits);
  const output = options.output && compileSchema(options.output);
  const format =
    output && `Give your final answer as JSON alone, matching this JSON Schema:\n${JSON.stringify(output.json)}`;
  const { maxSteps, maxToolCalls, noProgress, maxTokens = null, maxCost = null, timeoutMs = null } = limits;
  const instructions = [options.instructions, format].filter(Boolean).join('\n\n').toWellFormed() || undefined;
  const toolbox = new Toolbox(options.tools ?? {}, options.toolsets ?? []);
  const specs = [...toolbox.all.values()].map(({ spec }) => spec);
  for (const { name, parameters } of specs) {
    if ([parameters.type ?? 'object'].flat().includes('object')) continue;
    throw new TypeError(`The input of tool "${name}" must describe an object, since a model names its arguments.`);
  }
  const windows = models.map(({ contextWindow }) => limits.contextWindow ?? contextWindow ?? null);
  const overhead = windows.some(Boolean) ? overheadOf(instructions, specs) : 0;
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
