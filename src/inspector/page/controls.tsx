import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { timeOfDay } from './format.ts';
import type { Session } from './session.ts';

type Props = { session: Session };
type ActionProps = { name: string; shortcut: string; isOn?: boolean; run: () => unknown };

/** A button that its key also presses, unless the viewer is typing. */
export function Action({ name, shortcut, isOn = true, run }: ActionProps): VNode {
  useEffect(() => {
    const press = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).closest('input:not([type=range]), textarea, dialog');
      if (!isOn || isTyping || event.key !== shortcut || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      run();
    };
    addEventListener('keydown', press);
    return () => removeEventListener('keydown', press);
  });
  return (
    <button type="button" disabled={!isOn} aria-label={name} aria-keyshortcuts={shortcut} onClick={run}>
      {name} <kbd>{shortcut}</kbd>
    </button>
  );
}

function Steering({ session }: Props): VNode {
  const { threadId: thread = '', debugging, timeline } = session;
  const status = session.threads.find(({ id }) => id === thread)?.status;
  const isOpen = timeline.items.length > 0 && !timeline.latest.ending;
  return (
    <>
      {status && ['interrupted', 'failed', 'stopped'].includes(status) && (
        <Action name="Resume" shortcut="r" run={() => session.send({ type: 'resume', thread })} />
      )}
      <Action name="Pause" shortcut="p" isOn={!debugging.isPaused} run={() => session.send({ type: 'pause' })} />
      <Action name="Step" shortcut="s" isOn={debugging.isPaused} run={() => session.send({ type: 'step' })} />
      <Action name="Continue" shortcut="c" isOn={debugging.isPaused} run={() => session.send({ type: 'continue' })} />
      <Action name="Cancel" shortcut="X" isOn={isOpen} run={() => session.send({ type: 'cancel', thread })} />
    </>
  );
}

export function RunControls({ session }: Props): VNode {
  return (
    <div class="buttons">
      {session.canSteer && <Steering session={session} />}
      <Action name="Export" shortcut="e" isOn={session.timeline.items.length > 0} run={() => session.download()} />
    </div>
  );
}

/** Moves through the thread's past, which runs nothing. */
export function Scrubber({ session }: Props): VNode {
  const { moments, items } = session.timeline;
  const last = Math.max(moments.length - 1, 0);
  const at = session.cursor ?? last;
  const isPast = session.cursor !== undefined;
  const time = items[moments[at]?.index ?? -1]?.at;
  return (
    <div class="scrubber buttons" data-past={isPast}>
      <Action name="Back" shortcut="[" isOn={at > 0} run={() => session.goTo((session.cursor ?? last) - 1)} />
      <Action name="Forward" shortcut="]" isOn={isPast} run={() => session.goTo((session.cursor ?? last) + 1)} />
      <input
        type="range"
        aria-label="Moment"
        max={last}
        value={at}
        onInput={(event) => session.goTo(event.currentTarget.valueAsNumber)}
      />
      <small>{time === undefined ? '' : timeOfDay(time)}</small>
      <Action name="Latest" shortcut="l" isOn={isPast} run={() => session.goTo(undefined)} />
    </div>
  );
}

export function Composer({ session }: Props): VNode {
  const [text, setText] = useState('');
  const send = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (!text.trim()) return;
    setText('');
    if (!(await session.send({ type: 'send', thread: session.threadId, text }))) setText(text);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape') (event.target as HTMLElement).blur();
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) void send(event);
  };
  return (
    <form class="composer buttons" onSubmit={send}>
      <textarea
        aria-label="Your message"
        placeholder="Message the agent. Enter sends, and Esc frees the keys."
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <button type="submit">Send</button>
    </form>
  );
}
