import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Pending } from '../../../machines/thread.ts';
import { visible, visibleJson } from '../../visible.ts';
import type { Command } from '../protocol.ts';
import type { Session } from './session.ts';

const WORDS = {
  approval: { title: 'Approval for', field: 'Reason, if you deny' },
  question: { title: 'Question from', field: 'Answer, or reason to deny' },
  unknown: { title: 'Unknown outcome of', field: 'Its result or error' },
};

function choices({ id, kind }: Pending, thread: string, text: string): Record<string, Command> {
  const deny: Command = { type: 'deny', thread, id, reason: text || undefined };
  if (kind === 'approval') return { Approve: { type: 'approve', thread, id }, Deny: deny };
  if (kind === 'question') return { Answer: { type: 'approve', thread, id, value: text }, Deny: deny };
  return {
    'It happened': {
      type: 'resolve',
      thread,
      id,
      resolution: { result: text || 'A person confirmed that it happened.' },
    },
    'It failed': { type: 'resolve', thread, id, resolution: { error: text || 'A person confirmed that it failed.' } },
    'Run it again': { type: 'resolve', thread, id, resolution: { retry: true } },
  };
}

/** What a person is asked. The arguments are never folded, and every character of them can be seen. */
export function Decision({ session, pending }: { session: Session; pending: Pending }): VNode {
  const [text, setText] = useState('');
  const { title, field } = WORDS[pending.kind];
  const { threadId } = session;
  return (
    <section class="decision" aria-label={`${title} ${pending.tool}`}>
      <h2>
        {title} <code>{visible(pending.tool)}</code>
      </h2>
      {pending.question && <div class="prose">{pending.question.split('\n').map(visible).join('\n')}</div>}
      <div class="data">{visibleJson(pending.args, 2)}</div>
      {session.canSteer && session.cursor === undefined && threadId !== undefined && (
        <div class="buttons">
          <input
            aria-label={field}
            placeholder={field}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
          {Object.entries(choices(pending, threadId, text)).map(([name, command], at) => (
            <button key={name} type="button" class={at === 0 ? 'primary' : ''} onClick={() => session.send(command)}>
              {name}
            </button>
          ))}
        </div>
      )}
    </section>
  );
}
