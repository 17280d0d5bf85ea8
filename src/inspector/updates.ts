import { sleep } from '../clock.ts';
import type { Debugger } from '../debugger.ts';
import { messageOf } from '../errors.ts';
import type { Changes } from '../http/changes.ts';
import type { ThreadSummary } from '../thread-state.ts';
import type { Feed } from './feed.ts';
import type { About, Debugging, Item, Update } from './protocol.ts';

const POLL_MS = 500;
/** Changes that come this close together go out as one update. */
const BATCH_MS = 20;
const ITEMS_IN_UPDATE = 5000;
const ITEMS_IN_PREVIEW = 100;

export type Sources = {
  about: About;
  changes: Changes;
  debug: Debugger;
  threads(): Promise<ThreadSummary[]>;
  /** The last thing that went wrong. */
  problem?: { message: string };
};

function debuggingOf({ isPaused, stop, breakpoints }: Debugger): Debugging {
  const call = stop?.call && { ref: stop.call.ref, tool: stop.call.tool };
  return {
    isPaused,
    stop: stop && { threadId: stop.threadId, state: stop.state, call },
    breakpoints: breakpoints.filter((each) => typeof each !== 'function'),
  };
}

/** The last steps' facts, or none if the last step is very long. Other items need the history's length to be placed. */
function previewOf(items: Item[]): Item[] {
  const facts = items.slice(-ITEMS_IN_UPDATE).filter((item) => item.type === 'fact');
  const start = facts.slice(0, -ITEMS_IN_PREVIEW).findLastIndex(({ fact }) => fact.type === 'step.closed');
  return start < 0 ? [] : facts.slice(start + 1);
}

/** One viewer's updates. They are made as the viewer reads them, so a slow one costs only a place in the feed. */
export async function* updatesFor(
  sources: Sources,
  feed: Feed | undefined,
  isOver: () => boolean,
): AsyncGenerator<Update> {
  const { about, changes, debug } = sources;
  const last = new Map<string, string>();
  function* ifChanged(update: Update): Generator<Update> {
    const text = JSON.stringify(update);
    if (last.get(update.type) !== text) yield update;
    last.set(update.type, text);
  }
  let { problem } = sources;
  let [items, sent] = [undefined as Feed['items'] | undefined, 0];
  let listedAt = -Infinity;

  yield { type: 'about', about };
  while (!isOver()) {
    const { count } = changes;
    try {
      await feed?.catchUp();
      if (performance.now() - listedAt >= POLL_MS / 2) {
        listedAt = performance.now();
        yield* ifChanged({ type: 'threads', threads: await sources.threads() });
      }
    } catch (error) {
      yield* ifChanged({ type: 'problem', message: messageOf(error) });
    }
    while (feed && (items !== feed.items || sent < feed.items.length)) {
      const from = items === feed.items ? sent : 0;
      items = feed.items;
      if (from === 0 && items.length > ITEMS_IN_UPDATE) yield { type: 'preview', items: previewOf(items) };
      sent = Math.min(items.length, from + ITEMS_IN_UPDATE);
      yield { type: 'items', from, total: items.length, items: items.slice(from, sent) };
    }
    yield* ifChanged({ type: 'debugging', debugging: debuggingOf(debug) });
    if (sources.problem && sources.problem !== problem) {
      problem = sources.problem;
      yield { type: 'problem', ...problem };
    }
    await changes.since(count, POLL_MS);
    await sleep(BATCH_MS);
  }
}
