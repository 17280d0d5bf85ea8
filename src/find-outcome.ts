import type { CallResult } from '../machines/messages.ts';
import type { Doubt } from '../machines/thread.ts';
import { keyRecordOf } from './keys.ts';
import type { Run } from './run.ts';
import { Task } from './task.ts';
import { successOf, textResult } from './tool-result.ts';

async function search(run: Run, task: Task, doubt: Doubt): Promise<CallResult | undefined> {
  const context = await run.context();
  const own = keyRecordOf(run.journal.threadId, run.thread, doubt);
  const held = own && (await run.setup.store.key(own.key));
  if (own && held?.result !== undefined) {
    return textResult('ok', held.scope === own.scope ? held.result : 'This was done by another call.');
  }
  await run.setup.toolbox.refresh();
  const ready = run.setup.toolbox.all.get(doubt.name);
  const parsed = await ready?.schema.parse(doubt.args);
  if (!parsed || parsed.problem !== undefined) return undefined;
  const found = await ready?.tool.reconcile?.(parsed.value, {
    key: doubt.key ?? doubt.ref,
    signal: task.signal,
    context,
  });
  return found == null ? undefined : successOf(found);
}

/** Looks for the result of a write whose outcome is unknown. A search that fails has found nothing. */
export function findOutcome(run: Run, doubt: Doubt): void {
  const task = new Task(run);
  const { toolbox, limits } = run.setup;
  const report = (result?: CallResult): void =>
    task.finish({ type: 'doubt.searched', ref: doubt.ref, result }, !result);
  run.calls.set(doubt.id, task);
  task.after(toolbox.all.get(doubt.name)?.tool.timeoutMs ?? limits.toolTimeoutMs, report);
  search(run, task, doubt)
    .then(report, () => report())
    .finally(() => run.calls.delete(doubt.id));
}
