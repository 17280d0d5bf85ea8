import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Session } from './session.ts';
import type { Row } from './timeline.ts';

type Props = { session: Session; row: Row; text: string; callRef?: string };

const showModal = (dialog: HTMLDialogElement | null): void => dialog?.showModal();

/** Starts a copy of the thread that ends with this row, whose text or call's result can be changed first. */
export function Fork({ session, row, text, callRef }: Props): VNode | null {
  const [draft, setDraft] = useState<string>();
  const { threadId: thread } = session;
  if (!session.canSteer || thread === undefined) return null;
  const fork = (): void => {
    const edit = draft === undefined || draft === text ? undefined : { text: draft, ref: callRef };
    void session.send({ type: 'fork', thread, at: row.position + 1, edit });
  };
  return (
    <>
      <button type="button" class="link on-hover" onClick={() => setDraft(text)}>
        {callRef ? 'Edit result' : 'Fork'}
      </button>
      {draft !== undefined && (
        <dialog ref={showModal} onClose={() => setDraft(undefined)}>
          <form method="dialog" onSubmit={fork}>
            <h2>Fork from here</h2>
            <p>A new thread runs on from this point. It asks before it repeats a write.</p>
            <label>
              {callRef ? 'Result' : row.said ? 'Message' : 'Reply'}
              <textarea rows={8} value={draft} onInput={(event) => setDraft(event.currentTarget.value)} />
            </label>
            <div class="buttons">
              <button type="submit" class="primary">
                Fork and run
              </button>
              <button type="button" onClick={() => setDraft(undefined)}>
                Close
              </button>
            </div>
          </form>
        </dialog>
      )}
    </>
  );
}
