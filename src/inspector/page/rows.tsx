import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { textOf } from './format.ts';
import { RowView } from './row.tsx';
import type { Session } from './session.ts';

const SLOTS_PER_BLOCK = 20;
const GUESSED_HEIGHT = 1500;

/** Rows that are on the page only while they are near the view. Otherwise a blank holds their place. */
function Block({ session, first, isKept }: { session: Session; first: number; isKept: boolean }): VNode {
  const element = useRef<HTMLDivElement>(null);
  const [blank, setBlank] = useState<number | undefined>(GUESSED_HEIGHT);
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
  if (blank !== undefined && !isKept) return <div ref={element} class="blank" style={{ height: `${blank}px` }} />;
  const rows = session.timeline.rows.slice(first, first + SLOTS_PER_BLOCK);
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
  const kept = Math.floor((slot ?? rows.length - 1) / SLOTS_PER_BLOCK);
  return (
    <div class="rows" ref={element}>
      <div>
        {rows.length === 0 && <p class="empty">Send a message, and each step of the run shows here.</p>}
        {Array.from({ length: Math.ceil(rows.length / SLOTS_PER_BLOCK) }, (_, block) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a block is known by its place
          <Block key={block} session={session} first={block * SLOTS_PER_BLOCK} isKept={block === kept} />
        ))}
        {latest.inbox.map(({ id, content }) => (
          <p key={id} class="said prose later">
            Not read yet: {textOf(content)}
          </p>
        ))}
      </div>
    </div>
  );
}
