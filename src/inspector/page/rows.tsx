import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { textOf } from './format.ts';
import { RowView } from './row.tsx';
import type { Session } from './session.ts';

const SLOTS_PER_BLOCK = 20;
/** Blocks are nested, so that a long thread has only a few dozen on the page. */
const BLOCKS_PER_GROUP = 25;
const GUESSED_SLOT_HEIGHT = 75;

/** The slots from `first` up to `end`. The one that is `kept` is on the page even when out of view. */
type Span = { session: Session; first: number; end: number; kept: number };

function blocksOf({ first, end, ...shared }: Span, size: number): VNode[] {
  const starts = Array.from({ length: Math.ceil((end - first) / size) }, (_, at) => first + at * size);
  return starts.map((start) => (
    <Block key={start} {...shared} first={start} end={Math.min(end, start + size)} size={size} />
  ));
}

/** Rows that are on the page only while they are near the view. Otherwise a blank holds their place. */
function Block({ size, ...span }: Span & { size: number }): VNode {
  const { session, first, end, kept } = span;
  const element = useRef<HTMLDivElement>(null);
  const [blank, setBlank] = useState<number | undefined>(size * GUESSED_SLOT_HEIGHT);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (changes) => {
        const change = changes.at(-1);
        setBlank(change?.isIntersecting ? undefined : change?.boundingClientRect.height);
      },
      { root: element.current?.closest('.rows'), rootMargin: '800px' },
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  if (blank !== undefined && (kept < first || kept >= end))
    return <div ref={element} class="blank" style={{ height: `${blank}px` }} />;
  if (size > SLOTS_PER_BLOCK) return <div ref={element}>{blocksOf(span, SLOTS_PER_BLOCK)}</div>;
  const rows = session.timeline.rows.slice(first, end);
  return <div ref={element}>{rows.map((row) => row && <RowView key={row.slot} session={session} row={row} />)}</div>;
}

/** The timeline. It stays at its end until the viewer scrolls away. */
export function Rows({ session }: { session: Session }): VNode {
  const { rows, moments, latest } = session.timeline;
  const element = useRef<HTMLDivElement>(null);
  const slot = moments[session.cursor ?? -1]?.slot;
  useLayoutEffect(() => {
    if (slot === undefined) element.current?.scrollTo({ top: 0 });
    else document.getElementById(`row-${slot}`)?.scrollIntoView({ block: 'nearest' });
  }, [slot]);
  const all = { session, first: 0, end: rows.length, kept: slot ?? rows.length - 1 };
  return (
    <div class="rows" ref={element}>
      <div>
        {rows.length === 0 && session.canSteer && (
          <p class="empty">Send a message, and each step of the run shows here.</p>
        )}
        {blocksOf(all, SLOTS_PER_BLOCK * BLOCKS_PER_GROUP)}
        {latest.inbox.map(({ id, content }) => (
          <p key={id} class="said prose later">
            Not read yet: {textOf(content)}
          </p>
        ))}
      </div>
    </div>
  );
}
