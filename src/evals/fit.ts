// Whether cases make sense for this agent. It is asked before any model is.
import type { Agent } from '../agent.ts';
import type { Model } from '../model.ts';
import { compileSchema } from '../schema.ts';
import type { AnyTool } from '../tool.ts';
import { type Case, refuse } from './case.ts';
import type { Judge } from './judge.ts';

/** All that an agent and its sub-agents have. A tool has the names of its arguments, if its schema closes the list. */
type Inventory = { tools: Map<string, string[] | undefined>; models: Model[]; hasOutput: boolean };

type ModelFor = (model: Model) => Model;

function argumentsOf(tool: AnyTool): string[] | undefined {
  const { properties, additionalProperties, anyOf, oneOf, allOf } = tool.parameters ?? compileSchema(tool.input).json;
  return properties && !(additionalProperties || anyOf || oneOf || allOf) ? Object.keys(properties) : undefined;
}

async function inventoryOf(top: Agent, modelFor: ModelFor): Promise<Inventory> {
  const inventory: Inventory = { tools: new Map(), models: [], hasOutput: top.options.output !== undefined };
  const agents = new Set([top]);
  for (const { options } of agents) {
    inventory.models.push(...[options.model].flat().map(modelFor));
    const listed = await Promise.all((options.toolsets ?? []).map((set) => set.list()));
    for (const [name, tool] of [options.tools ?? {}, ...listed].flatMap((tools) => Object.entries(tools))) {
      const [own, namesake] = [argumentsOf(tool), inventory.tools.has(name) ? inventory.tools.get(name) : []];
      inventory.tools.set(name, own && namesake && [...new Set([...namesake, ...own])]);
      if (tool.agent) agents.add(tool.agent);
    }
  }
  return inventory;
}

const unknown = (kind: string, name: string, known: Iterable<string>): string =>
  `unknown ${kind} "${name}". Choose from: ${[...known].join(', ') || '(there are none)'}`;

function* faultsOf(given: Case, { tools, models, hasOutput }: Inventory, judges: Record<string, Judge>) {
  const { expect, real = [], approve = [], deny = [] } = given;
  const [results, errors, answers] = [given.results, given.errors, given.answers].map((map) => Object.keys(map ?? {}));
  const named = { results, errors, real, approve, deny, answers } as Record<string, string[]>;
  for (const [key, names] of Object.entries(named)) {
    for (const name of names) if (!tools.has(name)) yield `${key}: ${unknown('tool', name, tools.keys())}`;
  }
  for (const name of approve) if (deny.includes(name)) yield `"${name}" is under both approve and deny`;
  for (const name of real) {
    if (results?.includes(name) || errors?.includes(name)) yield `"${name}" is under real, and is given a result too`;
  }

  for (const key of ['calls', 'onlyCalls', 'noCalls', 'waitsFor'] as const) {
    for (const { tool, args = {} } of expect[key] ?? []) {
      if (!tools.has(tool)) yield `expect.${key}: ${unknown('tool', tool, tools.keys())}`;
      const known = tools.get(tool);
      const stray = known && Object.keys(args).find((name) => !known.includes(name));
      if (stray) yield `expect.${key}: ${tool}: ${unknown('argument', stray, known)}`;
    }
  }
  for (const judge of expect.judge ?? []) {
    if (typeof judge === 'function' || (Object.hasOwn(judges, judge) && typeof judges[judge] === 'function')) continue;
    yield `expect.judge: ${unknown('judge', judge, Object.keys(judges))}. They come from \`judges\`, or --judges`;
  }
  const unpriced = expect.maxCost && models.find(({ prices }) => !prices);
  if (unpriced) yield `expect.maxCost: model "${unpriced.id}" has no prices, so every run would cost 0. Give it prices`;
  if (expect.output !== undefined && !hasOutput) yield 'expect.output: the agent has no `output`. Check `answer`';
  if (expect.waitsFor && (expect.status ?? 'waiting') !== 'waiting') yield 'expect.waitsFor needs the status waiting';
}

/** Throws if a case names what the agent lacks, or has a check that could not fail. */
export async function mustFit(
  agent: Agent,
  cases: Case[],
  judges: Record<string, Judge>,
  modelFor: ModelFor,
): Promise<void> {
  const inventory = await inventoryOf(agent, modelFor);
  refuse(
    cases.flatMap((given) => [...faultsOf(given, inventory, judges)].map((why) => `case "${given.name}": ${why}.`)),
  );
}
