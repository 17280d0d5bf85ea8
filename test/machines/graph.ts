// Searches the chart with xstate/graph. A node is a snapshot with the test's own tally, so that rules can span steps.
import { chart, pendingOf } from 'agentchart';
import { createActor, fromTransition } from 'xstate';
import { getAdjacencyMap } from 'xstate/graph';
import { isRunning } from '../../machines/calls.ts';
import { prompted } from '../../machines/outcomes.ts';
import { callByRef, callsOf, historyOf, NEW_THREAD } from '../../machines/thread.ts';
import { inspectorFor, metAtRest } from './coverage.ts';
import { judge, NEW_TALLY } from './expected.ts';
import { MOVES, movesAt, nameOf } from './moves.ts';

/** A search that grows past this has found a run with no end. */
const MOST_EDGES = 10_000;
const EFFECTS = ['callModel', 'compactHistory', 'endEffect'];

/** What can be seen of a step from outside. */
export function seenIn({ value, context, output }, { started, asked }) {
  const history = historyOf(context);
  const results = history.flatMap(({ calls = [] }) => calls.map(({ id, result }) => `${id} ${result.status}`));
  const pending = pendingOf(context).map(({ kind, tool }) => `${kind} ${tool}`);
  return {
    state: value,
    ending: output && (output.reason ?? output.status),
    started,
    asked,
    pending,
    results,
    history,
  };
}

/** What a move is about: its target, or for a decision the id of the call decided. */
export function subjectOf({ context }, { target }) {
  if (typeof target !== 'number') return target;
  const { id } = pendingOf(context)[target];
  return callsOf(context).find(({ ref }) => id.startsWith(`${ref}-`))?.id;
}

/** Takes one step of the chart and runs no effect. XState's `transition` does not tell which transitions it took. */
function stepper() {
  const [met, actions] = [[], []];
  const self = createActor(
    fromTransition(() => null, null),
    { inspect: inspectorFor(met) },
  );
  const actionExecutor = (action) => actions.push(action);
  const scope = { self, system: self.system, actionExecutor, defer() {}, stopChild() {} };
  return (before, event) => {
    const snapshot = before ? chart.transition(before, event, scope) : chart.getInitialSnapshot(scope, event);
    const { context } = snapshot;
    const taken = actions.splice(0);
    // An effect that is stopped in the step that started it never gets as far as the tool or the model.
    const refs = taken.filter(({ type }) => type === 'runCall').map(({ params }) => params.ref);
    const started = refs.filter((ref) => isRunning(callByRef(context, ref) ?? {}));
    const isAsked = /^(callModel|compactHistory)$/.test(taken.findLast(({ type }) => EFFECTS.includes(type))?.type);
    const seen = seenIn(snapshot, { started, asked: isAsked ? [context.model] : [] });
    return { snapshot, seen, met: [...met.splice(0), ...metAtRest(snapshot)] };
  };
}

/** Every node of a scenario, nearest first, each with its `edges`. A step that breaks a rule throws, with its path. */
export function explore(scenario) {
  const step = stepper();
  function follow(from, move, event) {
    const node = { ...step(from?.snapshot, event), from, move };
    try {
      node.tally = judge(
        from?.tally ?? NEW_TALLY,
        scenario,
        move.type,
        from && subjectOf(from.snapshot, move),
        node.seen,
      );
    } catch (error) {
      throw new Error(`${error.message}, after: ${titleOf(pathTo(node))}`, { cause: error });
    }
    node.key = JSON.stringify([node.snapshot.value, node.snapshot.context, node.tally]);
    return node;
  }
  const opening = {
    threadId: 't',
    settings: scenario.settings,
    thread: NEW_THREAD,
    facts: prompted(NEW_THREAD, 'r', 'Go', false),
  };
  const logic = fromTransition(
    (node, move) => follow(node, move, MOVES[move.type].event(node.snapshot.context, move.target)),
    follow(undefined, { type: 'begin', target: '' }, opening),
  );
  const graph = getAdjacencyMap(logic, {
    events: ({ context: { snapshot, tally } }) => movesAt(snapshot, scenario, tally.upsets),
    serializeState: ({ context }) => context.key,
    serializeEvent: nameOf,
    limit: MOST_EDGES,
  });
  return Object.values(graph).map(({ state, transitions }) => ({
    ...state.context,
    edges: Object.values(transitions).map((edge) => edge.state.context),
  }));
}

export const pathTo = (node) => (node ? [...pathTo(node.from), node] : []);
export const titleOf = (path) => path.map(({ move }) => nameOf(move)).join(', ');

/** The shortest path to each distinct kind of step: its state, its move, the transitions taken and what it starts. */
export function pathsOf(nodes) {
  const kindOf = ({ from, move, met, seen }) => [from.seen.state, move.type, met, seen.started, seen.ending].join();
  const ends = [
    ...Map.groupBy(
      nodes.flatMap(({ edges }) => edges),
      kindOf,
    ).values(),
  ].map(([first]) => first);
  const passed = new Set(ends.flatMap((end) => pathTo(end.from)));
  return ends.filter((end) => !passed.has(end)).map(pathTo);
}
