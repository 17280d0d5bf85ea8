import { z } from 'zod';
import { checkOptions } from '../src/check-options.ts';
import {
  type Agent,
  type AgentThread,
  type Resolution,
  type Result,
  type Tool,
  type ToolCall,
  ToolError,
  tool,
} from '../src/index.ts';
import { depthOf, subThreadId } from '../src/sub-threads.ts';

export type SubagentOptions = {
  description: string;
  /** How many agents may be above this one. 3 by default. */
  maxDepth?: number;
  /** For one stretch of work, between requests to a person. An hour by default. */
  timeoutMs?: number;
};

const HOUR = 3_600_000;
const LISTED_WRITES = 50;
const least = (a = Infinity, b = Infinity): number | undefined =>
  Math.min(a, b) < Infinity ? Math.min(a, b) : undefined;

/** The child's thread, with the parent's store, context and watchers, and what is left of its budget. */
function threadFor(child: Agent, call: ToolCall): AgentThread {
  const { store, watchers, maxTokens, maxCost, adapt } = call.inherits;
  const own = child.options.limits;
  const limits = { maxTokens: least(own?.maxTokens, maxTokens), maxCost: least(own?.maxCost, maxCost) };
  // A `context` function would make the thread of an owner require one.
  const context = call.context == null ? undefined : () => call.context;
  const adopted = (adapt?.(child) ?? child).with({ store, limits, context });
  for (const watcher of watchers) adopted.watch(watcher);
  const id = subThreadId(call.threadId, call.ref);
  adopted.watch(({ threadId, actor }) => {
    let charged: unknown;
    if (threadId !== id) return undefined;
    actor.subscribe(({ context: { run } }) => {
      if (run.usage !== charged) call.charge(run.usage);
      charged = run.usage;
    });
    return undefined;
  });
  return adopted.thread(id, { owner: call.owner, context: call.context, asParent: true });
}

/** The parent aborts in mid-transition, where XState warns of another actor's transition. */
function justAfter(signal: AbortSignal): AbortSignal {
  const later = new AbortController();
  signal.addEventListener('abort', () => queueMicrotask(() => later.abort()));
  return signal.aborted ? signal : later.signal;
}

/** Hands a person's answer on to the request that it was for. */
function passOn(thread: AgentThread, { answer }: ToolCall, signal: AbortSignal): Promise<Result> {
  const { state, approved, by, args, value = null, reason, retry } = answer as NonNullable<ToolCall['answer']>;
  const { id, kind } = state as { id: string; kind: string };
  if (kind !== 'unknown')
    return approved
      ? thread.approve(id, { by, args, value: value ?? undefined, signal })
      : thread.deny(id, reason, { by, signal });
  const resolution: Resolution = approved ? { result: value } : retry ? { retry } : { error: reason ?? '' };
  return thread.resolve(id, resolution, { by, signal });
}

function writesIn({ messages }: Result): string {
  const writes = messages.flatMap((message) =>
    message.role === 'user' ? [] : message.calls.filter((call) => call.wrote),
  );
  const lines = writes
    .slice(-LISTED_WRITES)
    .map(({ name, args, result }) => `${name} ${JSON.stringify(args).slice(0, 200)}: ${result.status}`);
  return writes.length === 0
    ? 'It made no write.'
    : `Its writes, ${writes.length} in all, ended with:\n${lines.join('\n')}`;
}

function outcomeOf(result: Result, { ask }: ToolCall): unknown {
  const isInDoubt = result.unknown.length > 0;
  const [request] = result.status === 'waiting' ? result.pending : [];
  if (request) {
    const { id, expiresAt: _, ...asked } = request;
    return ask({ ...asked, state: { id, kind: asked.kind }, soFar: isInDoubt ? undefined : writesIn(result) });
  }
  if (result.status === 'done' && !isInDoubt) return result.output ?? result.text;
  const ending =
    result.status === 'done'
      ? `answered: ${result.text}`
      : `did not finish (${result.reason ?? result.error?.message}).`;
  const report = `The sub-agent ${ending} ${writesIn(result)}`;
  // With a store at fault or the thread in other hands, the history may lack a write.
  const isKnown = !isInDoubt && !['store', 'busy', 'takenOver', 'deleted', 'format'].includes(result.error?.code ?? '');
  throw isKnown ? new ToolError(report) : new Error(report);
}

/** An agent as a tool. Its requests surface in the parent's `pending`, and its use counts against the parent's budget. */
export function subagent<Context>(
  agent: Agent<Context, unknown>,
  options: SubagentOptions,
): Tool<{ task: string }, Context> {
  checkOptions('subagent()', options, { description: ['text'], maxDepth: ['a number'], timeoutMs: [] });
  const { description, maxDepth = 3, timeoutMs = HOUR } = options;
  const child = agent as Agent;
  const { tools = {}, toolsets = [] } = child.options;
  const onlyReads = toolsets.length === 0 && Object.values(tools).every(({ effect }) => effect === 'read');
  return tool({
    description,
    input: z.object({ task: z.string().regex(/\S/).describe('The whole task. The sub-agent sees nothing else.') }),
    effect: onlyReads ? 'read' : 'write',
    resumable: !onlyReads,
    agent: child,
    timeoutMs,
    async run({ task }, call) {
      if (depthOf(call.threadId) >= maxDepth)
        throw new ToolError(`Sub-agents may nest only ${maxDepth} deep. Do this yourself.`);
      let thread: AgentThread;
      try {
        thread = threadFor(child, call);
      } catch (cause) {
        throw new ToolError(`The sub-agent could not start: ${(cause as Error).message}`, { cause });
      }
      const [id, signal] = [call.ref, justAfter(call.signal)];
      // After a crash the message or the answer is there already, and the child goes on from its journal.
      const result = await (call.answer ? passOn(thread, call, signal) : thread.send(task, { id, signal }));
      return outcomeOf(result.ignored ? await thread.resume({ signal }) : result, call);
    },
    withdraw: ({ threadId, ref, store }) =>
      child.with({ store }).thread(subThreadId(threadId, ref), { asParent: true }).cancel(),
  });
}
