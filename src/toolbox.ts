import type { Thread, Traits } from '../machines/thread.ts';
import { messageOf, RunFailure } from './errors.ts';
import { checkLimit } from './limits.ts';
import type { ToolSpec } from './model.ts';
import { type CompiledSchema, compileSchema } from './schema.ts';
import type { Tool, Tools, Toolset } from './tool.ts';
import { checkTraffic } from './traffic.ts';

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
  // To the chart, a read's fallback is one more try.
  const retries = (tool.retries ?? 0) + (tool.fallback && effect === 'read' ? 1 : 0);
  return {
    effect,
    ...(tool.parallel && { parallel: true }),
    ...(tool.version && { version: tool.version }),
    ...(tool.resumable && { resumable: true }),
    ...(tool.polls && { polls: true }),
    ...(retries > 0 && { retries }),
    ...((tool.reconcile || tool.key) && { findable: true }),
  };
}

function prepare(name: string, tool: Tool<unknown>): ReadyTool {
  if (typeof tool?.run !== 'function') throw new TypeError(`Tool "${name}" needs a run function.`);
  if (Object(tool.input) !== tool.input)
    throw new TypeError(`Tool "${name}" needs an input schema, such as z.object({}).`);
  checkLimit(`The timeoutMs of tool "${name}"`, tool.timeoutMs);
  if (tool.retries !== 0) checkLimit(`The retries of tool "${name}"`, tool.retries, true);
  checkTraffic(`tool "${name}"`, tool);
  if (tool.fallback && tool.effect !== 'read' && !tool.breaker) {
    throw new TypeError(`Tool "${name}" may write, so its fallback runs only while a breaker is open. Give it one.`);
  }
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

/** An agent's tools, each checked and compiled once. */
export class Toolbox {
  /** As of the last `refresh`. */
  all: Map<string, ReadyTool>;
  /** Every caller is offered the same tools, always. */
  isFixed: boolean;
  #own: ReadyTool[];
  #sets: readonly Toolset[];
  #lists: Tools[] = [];
  #compiled = new WeakMap<object, ReadyTool>();
  #offered: ToolSpec[];

  constructor(tools: Tools<never>, sets: readonly Toolset[]) {
    if (!Array.isArray(sets) || sets.some((set) => typeof set?.list !== 'function')) {
      throw new TypeError('toolsets must be a list of objects with a `list` method.');
    }
    this.#own = Object.entries(tools).map(([name, tool]) => prepare(name, tool as Tool<unknown>));
    this.#sets = sets;
    this.all = new Map(this.#own.map((ready) => [ready.spec.name, ready]));
    this.#offered = this.#own.map(({ spec }) => spec);
    this.isFixed = sets.length === 0 && this.#own.every(({ tool }) => !tool.available);
  }

  /** Asks the toolsets what they hold now. */
  async refresh(): Promise<void> {
    try {
      const lists = await Promise.all(this.#sets.map((set) => set.list()));
      if (lists.every((list, at) => list === this.#lists[at])) return;
      const all = new Map(this.#own.map((ready) => [ready.spec.name, ready]));
      for (const [name, tool] of lists.flatMap((list) => Object.entries(list))) {
        if (all.has(name)) throw new Error(`Two tools are named "${name}".`);
        if (this.#compiled.get(tool)?.spec.name !== name)
          this.#compiled.set(tool, prepare(name, tool as Tool<unknown>));
        all.set(name, this.#compiled.get(tool) as ReadyTool);
      }
      [this.all, this.#lists] = [all, lists];
    } catch (error) {
      throw new RunFailure('tools', messageOf(error));
    }
  }

  find(name: string, context: unknown): ReadyTool | undefined {
    const found = this.all.get(name);
    return found && isAvailable(found, context) ? found : undefined;
  }

  /** An unchanged list keeps its identity, so that a provider encodes it once. */
  offer(context: unknown, thread: Pick<Thread, 'messages'>): ToolSpec[] {
    if (this.isFixed) return this.#offered;
    const listed = this.#lists.flatMap(
      (list, at) => this.#sets[at]?.offer?.({ context, messages: thread.messages }) ?? Object.keys(list),
    );
    const names = new Set([...this.#own.map(({ spec }) => spec.name), ...listed]);
    const specs = [...names].flatMap((name) => this.find(name, context)?.spec ?? []);
    const isSame = specs.length === this.#offered.length && specs.every((spec, at) => spec === this.#offered[at]);
    if (!isSame) this.#offered = specs;
    return this.#offered;
  }
}
