import type { Context } from '../machines/events.ts';
import { apply, type Fact } from '../machines/facts.ts';
import { resumed } from '../machines/outcomes.ts';
import { callsOf, NEW_THREAD, type Thread } from '../machines/thread.ts';
import type { Run } from './run.ts';
import { screen } from './screen.ts';
import type { Task } from './task.ts';

/** The facts that put a snapshot's thread in a store that has never seen it, with its open writes unknown. */
async function distrust(run: Run, snapshot: Context): Promise<Fact[]> {
  const seed = Object.fromEntries(Object.keys(NEW_THREAD).map((key) => [key, snapshot[key as keyof Thread]]));
  const facts: Fact[] = [{ type: 'thread.opened', seed }];
  for (const call of callsOf(snapshot).filter(({ status }) => status === 'new')) {
    const { verdict } = await screen(run.setup, snapshot, call, await run.context());
    facts.push({ type: 'call.checked', ref: call.ref, verdict });
  }
  return [...facts, ...resumed(apply(NEW_THREAD, facts), Date.now(), false)];
}

/** The effect of `recover`. The journal knows more than any snapshot, so it wins when there is one. */
export async function recallThread(run: Run, task: Task, snapshot: Context): Promise<void> {
  const { thread, position } = await run.load();
  const facts = position > 0 ? resumed(thread, Date.now()) : await distrust(run, snapshot);
  if (task.ended) return;
  run.journal.position = position;
  run.isRecovering = false;
  run.open();
  task.finish({ type: 'thread.recalled', thread, facts, settings: run.setup.settings });
}
