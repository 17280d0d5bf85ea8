import { callByRef, type OpenCall } from '../machines/thread.ts';
import { callsBefore } from './policy.ts';
import type { Run } from './run.ts';
import type { Task } from './task.ts';
import { Asked, type Question, type ToolCall } from './tool.ts';

const ask = (question: string | Question): Asked => new Asked(typeof question === 'string' ? { question } : question);

/** What is left of a budget, for a call that has itself used `own` of it. A limit must be above 0. */
const left = (limit: number | null, spent: number, own: number): number | undefined =>
  limit === null ? undefined : Math.max(limit - spent + own, Number.MIN_VALUE);

/** What a running tool is given. Most tools read little of it, so the costly parts are made when they are read. */
export function toolCallOf(run: Run, task: Task, { key, ref, answer }: OpenCall, context: unknown): ToolCall {
  const { threadId, owner } = run.thread;
  return {
    ref,
    key: key ?? ref,
    context,
    threadId,
    owner: owner ?? undefined,
    ask,
    answer,
    charge: (total) => task.send({ type: 'call.charged', ref, total }),
    get signal() {
      return task.signal;
    },
    get calls() {
      return callsBefore(run.thread, ref, true);
    },
    get inherits() {
      const { settings, spent } = run.thread;
      const { inputTokens = 0, outputTokens = 0, cost = 0 } = callByRef(run.thread, ref)?.charged ?? {};
      const maxTokens = left(settings.maxTokens, spent.tokens, inputTokens + outputTokens);
      const { store, watchers } = run.setup;
      return { store, watchers, maxTokens, maxCost: left(settings.maxCost, spent.cost, cost) };
    },
  };
}
