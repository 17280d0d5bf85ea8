import { isSettled } from './calls.ts';
import { sameJson } from './equal.ts';
import { apply } from './facts.ts';
import type { Call, Message } from './messages.ts';
import { recovered } from './outcomes.ts';
import { callsOf, historyOf, NEW_THREAD, type OpenCall, openDoubts, type Thread } from './thread.ts';

const callsIn = (messages: readonly Message[]): Call[] =>
  messages.flatMap((message) => (message.role === 'assistant' ? message.calls : []));
const mayHaveRun = ({ result }: Call): boolean => ['ok', 'error', 'unknown'].includes(result.status);

/** The first state of a copy of a thread. With `messages`, that history takes the place of the source's. */
export function forkOf(original: Thread, runId: string, messages?: Message[]): Thread {
  const source = apply(original, recovered(original));
  const unsettled = callsOf(source).filter((call) => !isSettled(call));
  const fresh = ({ id, name, args, effect }: OpenCall, at: number): OpenCall => {
    return { id, ref: `${runId}${at}`, name, args, effect, status: 'new', attempt: 0, asks: 0, failures: 0 };
  };
  const step = messages ? null : source.step;
  const history = messages ?? historyOf(source);

  // The fork must ask before any write that its history hides, or that the source may still make.
  const shown = new Map(callsIn(history).map((call) => [call.ref, call]));
  const hidden = callsIn(historyOf(source)).filter((call) => mayHaveRun(call) && !sameJson(shown.get(call.ref), call));
  const last = history.at(-1);
  const isOver = !step && (!last || (last.role === 'assistant' && last.calls.length === 0));
  return {
    ...NEW_THREAD,
    owner: source.owner,
    messages: messages ?? source.messages,
    step: step && { ...step, calls: step.calls.map((call, at) => (isSettled(call) ? call : fresh(call, at))) },
    doubts: openDoubts(source).map(({ halts, ...doubt }) => (halts && step ? { ...doubt, halts } : doubt)),
    askFor: [...new Set([...source.askFor, ...[...hidden, ...unsettled].map(({ name }) => name)])],
    run: { ...NEW_THREAD.run, id: runId, hasContext: source.run.hasContext },
    ending: isOver ? { status: 'done' } : null,
  };
}
