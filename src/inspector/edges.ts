import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';

/** One transition of a flat machine. */
export type Edge = {
  /** Absent when the transition belongs to the whole machine, and so applies in any state. */
  from?: string;
  /** Absent when the transition only runs actions and leaves the state as it is. */
  to?: string;
  /** Absent for an `always` transition. */
  event?: string;
  guard?: string;
};

function eventName({ eventType }: AnyTransitionDefinition, node: AnyStateNode): string | undefined {
  const timer = node.after.find((delayed) => delayed.eventType === eventType);
  if (timer) return `after ${timer.delay}`;
  return eventType.replace(/^xstate\.(done|error)\.actor\..*/, '$1') || undefined;
}

function guardName({ guard }: AnyTransitionDefinition): string | undefined {
  if (typeof guard === 'function') return guard.name;
  return typeof guard === 'object' ? guard.type : guard;
}

/** Every transition, in the order that the machine tries them. XState's own graph leaves out `always`. */
export function transitionsOf(machine: AnyStateMachine): AnyTransitionDefinition[] {
  const nodes: AnyStateNode[] = [...Object.values<AnyStateNode>(machine.root.states), machine.root];
  return nodes.flatMap((node) => [...node.transitions.values(), node.always ?? []].flat());
}

/** The same as plain data. */
export function edgesOf(machine: AnyStateMachine): Edge[] {
  return transitionsOf(machine).map((transition) => ({
    from: transition.source.parent && transition.source.key,
    to: transition.target?.[0]?.key,
    event: eventName(transition, transition.source),
    guard: guardName(transition),
  }));
}
