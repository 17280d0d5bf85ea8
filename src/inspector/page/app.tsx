import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { pendingOf, toPending } from '../../../machines/calls.ts';
import { openDoubts } from '../../../machines/thread.ts';
import { ToolBreakpoints } from './breakpoints.tsx';
import { Chart } from './chart.tsx';
import { Composer, RunControls, Scrubber } from './controls.tsx';
import { Decision } from './decision.tsx';
import { Limits } from './limits.tsx';
import { Rows } from './rows.tsx';
import type { Session } from './session.ts';
import { Threads } from './threads.tsx';

const LINK = {
  connecting: 'Connecting…',
  lost: 'The inspector does not answer. Trying again…',
  refused: 'This address has no valid token. Open the one that the inspector printed.',
};

function Status({ session }: { session: Session }): VNode | null {
  const { link, threadId, debugging } = session;
  const { stop, isPaused } = debugging;
  if (link === 'saved') return <small>Saved copy of {threadId}</small>;
  if (link !== 'open') return <output data-status="error">{LINK[link]}</output>;
  if (session.isPreview) return <output>Loading earlier steps…</output>;
  if (!isPaused) return null;
  return (
    <output data-status="held">
      {stop ? `Paused ${stop.call ? `before ${stop.call.tool}` : `in ${stop.state}`}` : 'Paused'}
      {stop && stop.threadId !== threadId && (
        <button type="button" class="link" onClick={() => session.open(stop.threadId)}>
          in another thread
        </button>
      )}
    </output>
  );
}

export function App({ session }: { session: Session }): VNode {
  const { about, timeline, isLive, canSteer, isPreview, cursor } = session;
  const past = timeline.moments[cursor ?? -1];
  const thread =
    useMemo(() => past && timeline.threadAt(timeline.endOf(cursor ?? 0)), [timeline, past, cursor]) ?? timeline.latest;
  const asked = pendingOf(thread).filter(({ kind }) => kind !== 'unknown');
  return (
    <>
      <header class="top">
        <h1>agentchart</h1>
        <small class="notice">{about?.notice}</small>
        <Status session={session} />
        {isLive && <RunControls session={session} />}
      </header>
      {isLive && <Threads session={session} />}
      <aside>
        {about && <Chart session={session} edges={about.edges} moment={past ?? timeline.moments.at(-1)} />}
        {about && !isPreview && <Limits thread={thread} settings={about.settings} />}
        {canSteer && <ToolBreakpoints session={session} />}
      </aside>
      <main inert={isPreview}>
        <Scrubber session={session} />
        <Rows key={`${isPreview} ${session.threadId}`} session={session} />
        <div class="decisions">
          {[...asked, ...openDoubts(thread).map(toPending)].map((pending) => (
            <Decision key={pending.id} session={session} pending={pending} />
          ))}
        </div>
        {session.problem && (
          <p role="alert" class="failure">
            {session.problem}{' '}
            <button type="button" class="link" onClick={() => session.report(undefined)}>
              Dismiss
            </button>
          </p>
        )}
        {canSteer && <Composer session={session} />}
      </main>
    </>
  );
}
