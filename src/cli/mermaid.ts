import type { AnyStateMachine } from 'xstate';
import { type Edge, edgesOf } from '../inspector/edges.ts';

const ANY_STATE = 'anywhere';

const label = ({ event, guard }: Edge): string => [event, guard && `[${guard}]`].filter(Boolean).join(' ');

/** Draws a flat machine. Transitions between the same two states share an arrow; those with no target get none. */
export function toMermaid(machine: AnyStateMachine): string {
  const moves = edgesOf(machine).filter((edge) => edge.to);
  const arrows = Map.groupBy(moves, ({ from = ANY_STATE, to }) => `${from} --> ${to}`);
  const finals = Object.values(machine.root.states).filter((state) => state.type === 'final');
  return [
    'stateDiagram-v2',
    ...(moves.some((edge) => !edge.from) ? [`state "any state" as ${ANY_STATE}`] : []),
    `[*] --> ${machine.root.initial.target[0]?.key}`,
    ...[...arrows].map(([arrow, edges]) => {
      const labels = edges.map(label);
      return labels.some(Boolean) ? `${arrow}: ${labels.map((text) => text || 'else').join('<br>')}` : arrow;
    }),
    ...finals.map((state) => `${state.key} --> [*]`),
  ].join('\n  ');
}
