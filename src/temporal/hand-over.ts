import type { AnyActorRef } from 'xstate';
import { type LiveRun, stopBetweenWrites } from '../server/live-runs.ts';
import { depthOf, subThreadId } from '../sub-threads.ts';
import type { Watcher } from '../watch.ts';

/** Stops a worker's runs without ending them, so that another worker goes on from the journal. */
export class HandOver {
  #runs = new Map<LiveRun, string>();
  #hasBegun = false;

  watcher: Watcher = ({ threadId, actor }) => {
    const { promise: ended, resolve } = Promise.withResolvers<void>();
    const run: LiveRun = { actor, ended };
    this.#runs.set(run, threadId);
    if (this.#hasBegun) this.#stop(run, threadId);
    return {
      onEnd: () => {
        this.#runs.delete(run);
        resolve();
      },
    };
  };

  begin(): void {
    if (this.#hasBegun) return;
    this.#hasBegun = true;
    for (const [run, threadId] of this.#runs) this.#stop(run, threadId);
  }

  /** Resolves when every run has stored its facts. A sub-agent's does that after its parent's. */
  async ended(): Promise<void> {
    await Promise.all(this.#runs.keys().map(({ ended }) => ended));
  }

  #stop(run: LiveRun, threadId: string): void {
    if (depthOf(threadId) > 0) return;
    const complete = (): void => this.#stopChildren(run.actor, threadId);
    queueMicrotask(() => run.actor.subscribe({ complete, error: () => {} }));
    stopBetweenWrites(run);
  }

  /** A sub-agent that only reads would take its parent's stop for a cancel, unless it is stopped first. */
  #stopChildren(parent: AnyActorRef, threadId: string): void {
    if (parent.getSnapshot().status !== 'stopped') return;
    for (const [{ actor }, id] of this.#runs) if (id.startsWith(subThreadId(threadId, ''))) actor.stop();
  }
}
