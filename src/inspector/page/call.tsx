import type { VNode } from 'preact';
import type { Call } from '../../../machines/messages.ts';
import type { OpenCall } from '../../../machines/thread.ts';
import { subThreadId } from '../../sub-threads.ts';
import { visible, visibleJson } from '../../visible.ts';
import { Fork } from './fork.tsx';
import { duration, timeOfDay } from './format.ts';
import type { Session } from './session.ts';
import { Images, Text } from './text.tsx';
import type { Entry, Row } from './timeline.ts';

type Props = { session: Session; row: Row; call: Call | OpenCall; entries: Entry[] };

export function CallCard({ session, row, call, entries }: Props): VNode {
  const { ref, name, args, result, approval } = call;
  const times = (type: string): number[] =>
    entries.flatMap((entry) =>
      entry.type === 'fact' && entry.fact.type === type && 'ref' in entry.fact && entry.fact.ref === ref
        ? [entry.at]
        : [],
    );
  const starts = times('call.started');
  const [started, settled] = [starts.at(-1), times('call.settled').at(-1)];
  const isHeld = !result && session.cursor === undefined && session.debugging.stop?.call?.ref === ref;
  const status = isHeld ? 'held' : (result?.status ?? (call as OpenCall).status);
  const child = session.threads.find(({ id }) => id === subThreadId(session.threadId ?? '', ref));
  const wasQueued = entries.some((entry) => entry.type === 'queued' && entry.ref === ref);
  const notes = [
    wasQueued && (started === undefined && !result ? 'waits for its turn' : 'waited for its turn'),
    approval &&
      ['approved', approval.by && `by ${approval.by}`, approval.at && `at ${timeOfDay(approval.at)}`]
        .filter(Boolean)
        .join(' '),
    starts.length > 1 && `${starts.length} attempts`,
    started !== undefined && settled !== undefined && settled >= started && duration(settled - started),
  ];
  return (
    <section class="call" aria-label={`Call of ${name}`}>
      <header>
        <b>{visible(name)}</b>
        <span class="badge" data-status={status}>
          {status}
        </span>
        <small>{notes.filter(Boolean).join(' · ')}</small>
        {child && (
          <button type="button" class="link" onClick={() => session.open(child.id)}>
            Open its thread
          </button>
        )}
        {result && <Fork session={session} row={row} text={result.text} callRef={ref} />}
      </header>
      <Text kind="data" text={visibleJson(args)} />
      {result && (
        <div class="result">
          <Text kind="data" text={result.text} />
          <Images images={result.images} />
        </div>
      )}
    </section>
  );
}
