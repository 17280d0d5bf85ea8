import type { AnyActorRef } from 'xstate';
import { isRunning } from '../../machines/calls.ts';
import { callsOf, type Thread } from '../../machines/thread.ts';
import type { Watcher } from '../watch.ts';

/** Names the reply that a thread would get next. */
export const turnOf = ({ run }: Thread): string => `${run.id}:${run.steps}`;

/** The text of one request to a model. A retry has a new one. */
export type Draft = { turn: string; text: string };

/** What the journal does not hold of a run in this process. */
export type LiveRun = { actor: AnyActorRef; state?: string; draft?: Draft; ended: Promise<void> };

export type LiveListener = {
  onStart(threadId: string, run: LiveRun): void;
  onLive(threadId: string): void;
  onStored(threadId: string): void;
};

/** The runs that this process drives. Racing commands can give a thread several, of which one wins the journal. */
export class LiveRuns {
  all = new Map<string, LiveRun[]>();
  #listener: LiveListener;

  constructor(listener: LiveListener) {
    this.#listener = listener;
  }

  /** The run that has the thread. */
  of(threadId: string): LiveRun | undefined {
    return this.all.get(threadId)?.[0];
  }

  watcher: Watcher = ({ threadId, actor, isTemporary }) => {
    if (isTemporary) return undefined;
    const { promise: ended, resolve } = Promise.withResolvers<void>();
    const run: LiveRun = { actor, ended };
    const others = (): LiveRun[] => (this.all.get(threadId) ?? []).filter((other) => other !== run);
    this.all.set(threadId, [...others(), run]);
    this.#listener.onStart(threadId, run);
    return {
      onStored: () => {
        if (this.of(threadId) !== run) this.all.set(threadId, [run, ...others()]);
        this.#listener.onStored(threadId);
      },
      // These can come from a guest, whose writes `onStored` does not hear.
      onFact: ({ type }) => {
        if (type === 'message.received' || type === 'call.settled') this.#listener.onStored(threadId);
      },
      onEvent: (event) => {
        if (event.type === 'text' && run.draft) run.draft.text += event.text;
        else if (event.type === 'state') run.state = event.state;
        else if (event.type === 'request') run.draft = { turn: turnOf(actor.getSnapshot().context), text: '' };
        else if (event.type === 'error') run.draft &&= { turn: run.draft.turn, text: '' };
        else return;
        this.#listener.onLive(threadId);
      },
      onEnd: () => {
        if (others().length > 0) this.all.set(threadId, others());
        else this.all.delete(threadId);
        this.#listener.onStored(threadId);
        resolve();
      },
    };
  };
}

/** Stops a run as soon as none of its writes is running. Its thread is left for `resume`. */
export function stopBetweenWrites({ actor }: LiveRun): void {
  const check = (): void => {
    const isWriting = callsOf(actor.getSnapshot().context).some((call) => isRunning(call) && call.effect !== 'read');
    if (!isWriting) actor.stop();
  };
  // The actor may not have started yet, or be in the middle of a transition.
  queueMicrotask(() => {
    actor.subscribe({ next: () => queueMicrotask(check), error: () => {} });
    check();
  });
}
