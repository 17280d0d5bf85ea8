import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Image } from '../../../machines/messages.ts';
import { count } from './format.ts';

const FOLD_AT = 1500;

/** Text as it is. A long one is folded, since a browser is slow to lay it out. */
export function Text({ text, kind = 'prose' }: { text: string; kind?: 'prose' | 'data' }): VNode | null {
  const [isWhole, setWhole] = useState(false);
  const isFolded = !isWhole && text.length > FOLD_AT;
  if (!text) return null;
  return (
    <div class={kind}>
      {isFolded ? `${text.slice(0, FOLD_AT)}… ` : text}
      {isFolded && (
        <button type="button" class="link" onClick={() => setWhole(true)}>
          Show all {count(text.length)} characters
        </button>
      )}
    </div>
  );
}

/** A remote image is named and not fetched, so that looking at a run tells nobody. */
export function Images({ images = [] }: { images?: Image[] }): VNode {
  const show = ({ url }: Image): VNode =>
    url.startsWith('data:image/') ? <img src={url} alt="Attached" /> : <Text kind="data" text={`Image: ${url}`} />;
  return <>{images.map(show)}</>;
}

/** Works out its content only while it is open. */
export function Fold({ title, children }: { title: string; children: () => ComponentChildren }): VNode {
  const [isOpen, setOpen] = useState(false);
  const summary = useRef<HTMLElement>(null);
  // At its end the timeline grows upward, which would push the title out of view.
  useLayoutEffect(() => {
    if (isOpen) summary.current?.scrollIntoView({ block: 'nearest' });
  }, [isOpen]);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary ref={summary}>{title}</summary>
      {isOpen && children()}
    </details>
  );
}
