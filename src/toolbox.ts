import type { Traits } from '../machines/thread.ts';
import { checkLimit } from './limits.ts';
import type { ToolSpec } from './model.ts';
import { type CompiledSchema, compileSchema } from './schema.ts';
import type { AnyTool, Tool } from './tool.ts';

export type ReadyTool = { tool: Tool<unknown>; spec: ToolSpec; schema: CompiledSchema; traits: Traits };

function traitsOf(name: string, tool: Tool<unknown>): Traits {
  const isDeclared = tool.approval || tool.key || tool.reconcile;
  const effect = tool.effect ?? (isDeclared ? 'write' : 'unmarked');
  if (tool.effect !== undefined && !['read', 'idempotent', 'write'].includes(tool.effect)) {
    throw new TypeError(`The effect of tool "${name}" must be "read", "idempotent" or "write", not "${effect}".`);
  }
  if (tool.retries && effect !== 'read' && effect !== 'idempotent') {
    throw new TypeError(
      `Tool "${name}" may write, so it cannot have retries. Mark it "read" or "idempotent" if it is.`,
    );
  }
  return {
    effect,
    ...(tool.parallel && { parallel: true }),
    ...(tool.polls && { polls: true }),
    ...(tool.retries && { retries: tool.retries }),
    ...((tool.reconcile || tool.key) && { findable: true }),
  };
}

function prepare(name: string, tool: Tool<unknown>): ReadyTool {
  if (typeof tool?.run !== 'function') throw new TypeError(`Tool "${name}" needs a run function.`);
  if (Object(tool.input) !== tool.input)
    throw new TypeError(`Tool "${name}" needs an input schema, such as z.object({}).`);
  checkLimit(`The timeoutMs of tool "${name}"`, tool.timeoutMs);
  if (tool.retries !== 0) checkLimit(`The retries of tool "${name}"`, tool.retries, true);
  const schema = compileSchema(tool.input);
  const spec = { name, description: tool.description ?? '', parameters: tool.parameters ?? schema.json };
  return { tool, spec, schema, traits: traitsOf(name, tool) };
}

/** A tool whose `available` throws is not available. */
function isAvailable({ tool }: ReadyTool, context: unknown): boolean {
  try {
    return tool.available === undefined || tool.available({ context }) === true;
  } catch {
    return false;
  }
}

/** An agent's tools, checked and compiled once. */
export class Toolbox {
  all: Map<string, ReadyTool>;
  #offered: ToolSpec[];
  /** Every caller is offered the same tools. */
  isFixed: boolean;

  constructor(tools: Record<string, AnyTool<never>>) {
    this.all = new Map(Object.entries(tools).map(([name, tool]) => [name, prepare(name, tool as Tool<unknown>)]));
    this.#offered = [...this.all.values()].map(({ spec }) => spec);
    this.isFixed = this.all.values().every(({ tool }) => !tool.available);
  }

  find(name: string, context: unknown): ReadyTool | undefined {
    const found = this.all.get(name);
    return found && isAvailable(found, context) ? found : undefined;
  }

  /** An unchanged list keeps its identity, so that a provider encodes it once. */
  offer(context: unknown): ToolSpec[] {
    if (this.isFixed) return this.#offered;
    const specs = [...this.all.values()].filter((tool) => isAvailable(tool, context)).map(({ spec }) => spec);
    const isSame = specs.length === this.#offered.length && specs.every((spec, at) => spec === this.#offered[at]);
    if (!isSame) this.#offered = specs;
    return this.#offered;
  }
}
