// The invariants that hold for every agent.
import { isRunning } from '../../../machines/calls.ts';
import { callsOf, historyOf, isUnrepeatable } from '../../../machines/thread.ts';
import type { Edge } from './automaton.ts';
import type { Choice, Position } from './choices.ts';

export const ENDS = 'every run ends or waits for a person';

type Step = { from: Position; choice: Choice; edge?: Edge; to: Position };

const waitingToEnter = ({ node, calls }: Position) =>
  callsOf(node.snapshot.context)
    .filter(isRunning)
    .flatMap((open) =>
      calls
        .filter(({ inside }, place) => `${place}` === open.ref && inside !== open.attempt)
        .map((seen) => ({ open, seen })),
    );

export const BUILT_INS: Record<string, (step: Step) => boolean> = {
  'limits are never passed': ({ to }) => {
    const { spent, settings } = to.node.snapshot.context;
    const hasSteps = spent.steps <= settings.maxSteps + Number(settings.wrapUp);
    return hasSteps && !to.calls.some(({ hasRun }, place) => hasRun && place >= settings.maxToolCalls);
  },
  'no invalid, forbidden or unapproved call runs': ({ edge, to }) =>
    !edge?.startsCall || waitingToEnter(to).every(({ seen }) => seen.isCleared),
  'no write starts twice': ({ edge, to }) =>
    !edge?.startsCall || waitingToEnter(to).every(({ open, seen }) => seen.isFresh || !isUnrepeatable(open)),
  'the history can be sent in every state': ({ to }) => {
    const history = historyOf(to.node.snapshot.context);
    const isWhole = history.every(
      (message) => message.role === 'user' || message.calls.every(({ id, result }) => id && result.status),
    );
    const last = history.at(-1);
    const hasTurn = to.node.snapshot.value !== 'think' || last?.role !== 'assistant' || last.calls.length > 0;
    return history[0]?.role === 'user' && isWhole && hasTurn;
  },
  'nothing starts after a cancel': ({ choice, edge }) =>
    choice.input?.type !== 'user.cancelled' || (edge?.node.snapshot.status === 'done' && !edge.startsCall),
};
