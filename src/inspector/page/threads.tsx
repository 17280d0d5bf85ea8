import type { VNode } from 'preact';
import { Action } from './controls.tsx';
import { timeOfDay } from './format.ts';
import type { Session } from './session.ts';

function when(at: number): string {
  const date = new Date(at);
  return date.toDateString() === new Date().toDateString() ? timeOfDay(at) : date.toLocaleDateString();
}

export function Threads({ session }: { session: Session }): VNode {
  const startThread = (): void => {
    session.open(undefined);
    document.querySelector<HTMLElement>('.composer textarea')?.focus();
  };
  return (
    <nav aria-label="Threads">
      {session.canSteer && <Action name="New thread" shortcut="n" run={startThread} />}
      {session.threads.map(({ id, status, updatedAt }) => (
        <button
          key={id}
          type="button"
          class="thread"
          title={id}
          aria-current={id === session.threadId}
          onClick={() => session.open(id)}
        >
          <code>{id.replace(/^.*\//, '…/')}</code>
          <small>
            <span data-status={status}>{status}</span> · {when(updatedAt)}
          </small>
        </button>
      ))}
    </nav>
  );
}
