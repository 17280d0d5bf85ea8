import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Edge } from '../edges.ts';
import { hasBreakpoint, toggleBreakpoint } from './breakpoints.tsx';
import { detour, draw, STATE_SIZE } from './layout.ts';
import type { Session } from './session.ts';
import type { Moment } from './timeline.ts';

const label = ({ event, guard }: Edge): string =>
  [event, guard && `[${guard}]`].filter(Boolean).join(' ') || 'otherwise';

type Props = { session: Session; edges: Edge[]; moment?: Moment };

/** The machine, with the state and the transition of a moment lit. A click on a state sets a breakpoint. */
export function Chart({ session, edges, moment }: Props): VNode {
  const { viewBox, states, arrows } = useMemo(() => draw(edges), [edges]);
  const edge = edges[moment?.edge ?? -1];
  const from = edge?.from ?? moment?.from;
  const lit = arrows.find((arrow) => arrow.from === from && arrow.to === moment?.state);
  const [source, target] = [states.get(from ?? ''), states.get(moment?.state ?? '')];
  const litPath = lit?.path ?? (edge && source && target && detour(source, target));
  return (
    <figure class="chart">
      <svg viewBox={viewBox} aria-label="The machine">
        {['head', 'lit-head'].map((id) => (
          <marker
            key={id}
            id={id}
            markerUnits="userSpaceOnUse"
            markerWidth="8"
            markerHeight="8"
            refX="7"
            refY="4"
            orient="auto"
          >
            <path d="M0,0.5L8,4L0,7.5z" />
          </marker>
        ))}
        {arrows.map((arrow) => (
          <path key={arrow.path} d={arrow.path} class={arrow.isMain ? 'arrow main' : 'arrow'}>
            <title>{arrow.edges.map(label).join('\n')}</title>
          </path>
        ))}
        {litPath && <path d={litPath} class="arrow lit" />}
        {[...states].map(([state, { x, y }]) => (
          <foreignObject key={state} x={x - STATE_SIZE.width / 2} y={y - STATE_SIZE.height / 2} {...STATE_SIZE}>
            <button
              type="button"
              class={arrows.some((arrow) => arrow.isMain && arrow.to === state) ? 'state main' : 'state'}
              title={session.canSteer ? `Break at ${state}` : undefined}
              disabled={!session.canSteer}
              aria-current={state === moment?.state}
              aria-pressed={hasBreakpoint(session, { state })}
              onClick={() => toggleBreakpoint(session, { state })}
            >
              {state}
            </button>
          </foreignObject>
        ))}
      </svg>
      <figcaption>
        <b>{moment ? [edge || lit ? from : undefined, moment.state].filter(Boolean).join(' → ') : 'Not started'}</b>
        {edge ? <code>{label(edge)}</code> : moment && <span>inferred from the journal</span>}
      </figcaption>
    </figure>
  );
}
