import type { VNode } from 'preact';
import { sameJson } from '../../../machines/equal.ts';
import type { PlainBreakpoint } from '../protocol.ts';
import type { Session } from './session.ts';

export const hasBreakpoint = ({ debugging }: Session, breakpoint: PlainBreakpoint): boolean =>
  debugging.breakpoints.some((other) => sameJson(other, breakpoint));

export function toggleBreakpoint(session: Session, breakpoint: PlainBreakpoint): void {
  const others = session.debugging.breakpoints.filter((other) => !sameJson(other, breakpoint));
  const breakpoints = hasBreakpoint(session, breakpoint) ? others : [...others, breakpoint];
  // At once, so that a quick second click builds on this one.
  session.debugging = { ...session.debugging, breakpoints };
  void session.send({ type: 'breakpoints', breakpoints });
}

export function ToolBreakpoints({ session }: { session: Session }): VNode {
  return (
    <section aria-label="Breakpoints">
      <h2>
        Breakpoints <small>click a state or a tool</small>
      </h2>
      <div class="chips">
        {session.about?.tools.map(({ name: tool, description }) => (
          <button
            key={tool}
            type="button"
            title={description}
            aria-pressed={hasBreakpoint(session, { tool })}
            onClick={() => toggleBreakpoint(session, { tool })}
          >
            {tool}
          </button>
        ))}
      </div>
    </section>
  );
}
