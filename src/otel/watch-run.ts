// Divides a run into parts, one for each stretch of work, so that no span is open while it waits for a person.
import { context, createContextKey } from '@opentelemetry/api';
import { depthOf } from '../sub-threads.ts';
import type { Watch, WatchedRun } from '../watch.ts';
import { Part } from './part.ts';

export type Reporting = { name: string | undefined; captureContent: boolean };

/** The call that the current code runs in, and the options of that call's agent. */
type Caller = { tool: string; reporting: Reporting };
const CALLER = createContextKey('agentchart caller');

/** A run is reported once, though a sub-agent may be instrumented both itself and through its parent. */
const reported = new WeakSet<WatchedRun>();

function nameOf({ threadId }: WatchedRun, reporting: Reporting): string | undefined {
  const caller = depthOf(threadId) > 0 ? (context.active().getValue(CALLER) as Caller | undefined) : undefined;
  return caller?.reporting === reporting ? caller.tool : (reporting.name ?? caller?.tool);
}

export function watchRun(run: WatchedRun, reporting: Reporting): Watch | undefined {
  if (reported.has(run)) return undefined;
  reported.add(run);
  let part: Part | undefined;
  let earlier: string | undefined;
  let hasEnded = false;

  // Begun by the first thing that happens, since an actor may be created and never started.
  const current = (): Part | undefined => {
    if (!hasEnded) part ??= new Part(run, { ...reporting, name: nameOf(run, reporting) }, earlier);
    return part;
  };
  const endPart: Part['end'] = (outcome) => {
    part?.end(outcome);
    earlier = part?.note ?? earlier;
    part = undefined;
  };

  return {
    onFact: (fact) => current()?.onFact(fact),
    onEvent: (event) => (event.type === 'waiting' ? endPart({ status: 'waiting' }) : current()?.onEvent(event)),
    onEnd(result) {
      hasEnded = true;
      // A part that is still open has not come to wait: its actor was stopped from outside.
      endPart(result.status === 'waiting' ? { status: 'interrupted' } : result);
    },
    around(enter, ref) {
      const { inside, tool } = part?.contextOf(ref) ?? {};
      return inside ? context.with(tool ? inside.setValue(CALLER, { tool, reporting }) : inside, enter) : enter();
    },
  };
}
