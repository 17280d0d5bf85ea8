import type { VNode } from 'preact';
import { apply } from '../../../machines/facts.ts';
import type { Usage, UserMessage } from '../../../machines/messages.ts';
import { type Ending, NEW_THREAD } from '../../../machines/thread.ts';
import { CallCard } from './call.tsx';
import { Fork } from './fork.tsx';
import { count, duration, imagesOf, textOf, timeOfDay } from './format.ts';
import { Request } from './request.tsx';
import type { Session } from './session.ts';
import { Fold, Images, Text } from './text.tsx';
import { type Entry, factsIn, isReply, type Row } from './timeline.ts';

type Props = { session: Session; row: Row };

function usageNotes({ inputTokens, outputTokens, cachedTokens, cost }: Usage): (string | false)[] {
  return [
    inputTokens + outputTokens > 0 && `${count(inputTokens)} tokens in, ${count(outputTokens)} out`,
    cachedTokens > 0 && `${count(cachedTokens)} cached`,
    cost > 0 && `cost ${count(cost)}`,
  ];
}

function describe(ending: Ending): string {
  if (ending.status === 'done') return ending.output === undefined ? 'Done' : `Done: ${JSON.stringify(ending.output)}`;
  return ending.status === 'stopped' ? `Stopped: ${ending.reason}` : `Failed: ${ending.error.message}`;
}

function Said({ session, row, said }: Props & { said: UserMessage }): VNode {
  return (
    <div class="said">
      <header>
        <b>{said.note ? 'Note to the model' : 'User'}</b>
        <small>{timeOfDay(row.entries[0]?.at ?? 0)}</small>
        <Fork session={session} row={row} text={textOf(said.content)} />
      </header>
      <Text text={textOf(said.content)} />
      <Images images={imagesOf(said.content)} />
    </div>
  );
}

function Step({ session, row, entries }: Props & { entries: Entry[] }): VNode {
  const facts = factsIn(entries);
  const { step, messages, run } = apply(NEW_THREAD, facts);
  const closed = messages.find((message) => message.role === 'assistant');
  const reply = closed ?? step?.reply;
  const request = entries.findLast((entry) => entry.type === 'request');
  const replied = entries.find(isReply);
  // A retry starts its text again.
  const streamed = (type: 'text' | 'reasoning'): string =>
    entries.map((entry) => (entry.type === type && entry.index > (request?.index ?? -1) ? entry.text : '')).join('');
  const reasoning = reply?.reasoning ?? streamed('reasoning');
  const isQueued = !reply && entries.findLast(({ type }) => type !== 'fact')?.type === 'queued';
  const notes = [
    isQueued && 'waits for its turn',
    request?.model,
    request && replied && duration(replied.at - request.at),
    ...usageNotes(run.usage),
  ];
  const goBack = (): void => {
    const last = session.timeline.moments.findLastIndex(({ slot }) => slot <= row.slot);
    session.goTo(last);
  };
  return (
    <>
      <header>
        <b>Model</b>
        <small>{notes.filter(Boolean).join(' · ')}</small>
        <button type="button" class="link on-hover" onClick={goBack}>
          Go back here
        </button>
        {reply && <Fork session={session} row={row} text={reply.text} />}
      </header>
      {facts.some((fact) => fact.type === 'history.compacted') && <small>The history was compacted first.</small>}
      <Fold title="Request">{() => <Request session={session} row={row} />}</Fold>
      {facts
        .filter((fact) => fact.type === 'model.failed')
        .map((fact, at) => (
          <p key={fact} class="failure">
            Attempt {at + 1} failed ({fact.error.code}): {fact.error.message}
          </p>
        ))}
      {reasoning && <Fold title="Reasoning">{() => <Text text={reasoning} />}</Fold>}
      <Text text={reply?.text ?? (streamed('text') || run.text)} />
      {(closed ?? step)?.calls.map((call) => (
        <CallCard key={call.ref} session={session} row={row} call={call} entries={entries} />
      ))}
    </>
  );
}

/** The row that the viewer went back to is shown as it was then, and later ones are dimmed. */
export function RowView({ session, row }: Props): VNode {
  const moment = session.timeline.moments[session.cursor ?? -1];
  const isCurrent = moment?.slot === row.slot;
  const end = session.timeline.endOf(session.cursor ?? 0);
  const entries = isCurrent ? row.entries.filter(({ index }) => index <= end) : row.entries;
  // An ending that was resumed from is no longer the row's.
  const lastTry = entries.findLastIndex((entry) => entry.type === 'request' || isReply(entry));
  return (
    <article id={`row-${row.slot}`} aria-current={isCurrent} class={moment && row.slot > moment.slot ? 'later' : ''}>
      {row.said ? (
        <Said session={session} row={row} said={row.said} />
      ) : (
        <Step session={session} row={row} entries={entries} />
      )}
      {factsIn(entries.slice(lastTry + 1))
        .filter((fact) => fact.type === 'run.ended')
        .map((fact) => (
          <p key={fact} class="ending" data-status={fact.ending.status}>
            {describe(fact.ending)}
          </p>
        ))}
    </article>
  );
}
