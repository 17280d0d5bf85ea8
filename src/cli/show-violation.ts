import { z } from 'zod';
import type { Agent } from '../index.ts';
import { memory } from '../memory-store.ts';
import type { Violation } from '../testing/check/check.ts';
import type { Move } from '../testing/check/script.ts';
import { playInto } from '../testing/play.ts';
import { THREAD_ID } from '../testing/stage.ts';
import { loadChecked } from './agent-module.ts';
import { loadDotEnv } from './environment.ts';
import { blameUser, UsageError } from './exit.ts';
import type { InspectFlags, PageFlags } from './flags.ts';
import { readText } from './read-text.ts';
import { showPage } from './show-page.ts';
import { viewOnly } from './view-only.ts';

const call = z.int().nonnegative();
const object = z.record(z.string(), z.json());
const resolution = z.union([
  z.object({ result: z.string() }),
  z.object({ error: z.string() }),
  z.object({ retry: z.literal(true) }),
]);
const move: z.ZodType<Move> = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('reply'),
    calls: z.array(z.object({ name: z.string(), args: z.union([z.string(), object]) })),
  }),
  z.object({ type: z.literal('modelFails'), retryable: z.boolean() }),
  z.object({ type: z.literal('returns'), call, text: z.string() }),
  z.object({ type: z.enum(['fails', 'throws', 'timesOut']), call }),
  z.object({ type: z.enum(['approve', 'deny']), call }),
  z.object({ type: z.literal('reconciles'), call, text: z.string().optional() }),
  z.object({ type: z.literal('resolve'), call, resolution }),
  z.object({ type: z.enum(['cancel', 'crash']), state: z.string() }),
]);
const report = z.object({
  violations: z.array(
    z.object({ invariant: z.string(), script: z.object({ moves: z.array(move) }), contextIndex: call.optional() }),
  ),
});

/** Plays a violation with stand-ins for the model and the tools, and shows the thread that it leaves. */
export async function showViolation(
  agent: Agent,
  { invariant, script }: Pick<Violation, 'invariant' | 'script'>,
  flags: PageFlags,
): Promise<number> {
  const store = memory();
  const { stoppedAt } = await playInto(store, agent, script);
  const notice = [
    `A scripted trace from check, which found that it violates: ${invariant}. No real model or tool ran.`,
    stoppedAt &&
      `The agent now leaves no room for move ${stoppedAt.index + 1} (${stoppedAt.move.type}), so it ends there.`,
  ]
    .filter(Boolean)
    .join(' ');
  const viewer = viewOnly(store, 'This is a trace from check, so it can only be looked at.', agent);
  return showPage({ agent: viewer, threadId: THREAD_ID, notice }, flags);
}

/** Shows a violation in a file that `agentchart check --json` wrote. */
export async function showTraceFile(path: string, { violation: nth = 1, ...flags }: InspectFlags): Promise<number> {
  if (flags.agent === undefined) throw new UsageError('--trace needs the --agent that was checked.');
  const text = await readText(path);
  const notReport = `${path} is not a report from \`agentchart check --json\``;
  const { data, error } = report.safeParse(await blameUser(() => JSON.parse(text), notReport));
  if (error)
    throw new UsageError(`${notReport}: see ${z.core.toDotPath(error.issues[0]?.path ?? []) || 'its top level'}.`);
  const violation = data.violations[nth - 1];
  if (!violation) throw new UsageError(`${path} has no violation ${nth}: it lists ${data.violations.length}.`);

  await loadDotEnv();
  const { agent, checks } = await loadChecked(flags.agent);
  const { invariant, script, contextIndex } = violation;
  const context = (checks as { contexts?: unknown[] } | undefined)?.contexts?.[contextIndex ?? -1];
  if (contextIndex !== undefined && context === undefined) {
    throw new UsageError(
      `The trace needs checks.contexts[${contextIndex}], which ${flags.agent} lacks. Check it again.`,
    );
  }
  return showViolation(agent, { invariant, script: { ...script, context } }, flags);
}
