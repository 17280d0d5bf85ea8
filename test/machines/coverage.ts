// Names each transition of the chart and each outcome of its guards, and tells which of them a run has met.
import { chart } from 'agentchart';
import { edgesOf } from '../../src/inspector/edges.ts';

const lists = [...Object.values(chart.root.states), chart.root].flatMap((node) => [
  ...node.transitions.values(),
  node.always ?? [],
]);
const edges = edgesOf(chart);
const labels = edges.map(
  ({ from = 'any state', event = 'always', guard, to = from }) => `${from}: ${event} [${guard ?? 'else'}] → ${to}`,
);
const named = new Map(lists.flat().map((transition, at) => [transition, labels[at]]));
const refused = (transitions) =>
  transitions.filter(({ guard }) => guard).map((transition) => `not ${named.get(transition)}`);

/** A transition that is taken shows that its guard held, and that the guards listed before it did not. */
const shownBy = new Map(
  lists.flatMap((list) =>
    list.map((transition, at) => [transition, [named.get(transition), ...refused(list.slice(0, at))]]),
  ),
);

export const TRANSITIONS = labels;
export const REFUSALS = refused(lists.flat());

/** A state that rests shows that the guards of its `always` did not hold. */
export const metAtRest = ({ value }) => refused(chart.root.states[value].always ?? []);

/** An XState inspector that adds what it sees to `met`. A provided machine has its own copy of each transition. */
export const inspectorFor = (met) => (event) => {
  if (event.type !== '@xstate.microstep') return;
  for (const taken of event._transitions) {
    const listIn = (node) => (taken.eventType ? node.transitions.get(taken.eventType) : node.always) ?? [];
    const own = listIn(chart.getStateNodeById(taken.source.id))[listIn(taken.source).indexOf(taken)];
    met.push(...(shownBy.get(own) ?? []));
  }
};
