// A thread can end each process that runs it, and with it the other threads there. Workers do not try for ever.
import PQueue from 'p-queue';
import type { Fact } from '../../machines/facts.ts';
import type { Result } from '../../machines/result.ts';
import type { Agent } from '../agent.ts';
import { tryPost } from '../journal.ts';
import { runOf } from '../run.ts';

const MOST_RETRIES = 4;
const CRASH_LOOP = {
  code: 'crashLoop',
  message: `The thread lost its worker ${MOST_RETRIES + 1} times in one step. Look for a tool that ends or blocks the process, then resume it.`,
};

/** How often the thread was resumed since it last closed a step or heard from a person. */
function retriesIn(facts: Fact[]): number {
  let [retries, hasReply] = [0, false];
  for (const { type } of facts) {
    if (type === 'run.resumed') retries++;
    else if (type === 'message.received' || type === 'call.answered' || type === 'run.ended') retries = 0;
    else if (type === 'model.replied') hasReply = true;
    else if (type === 'step.closed' && hasReply) [retries, hasReply] = [0, false];
  }
  return retries;
}

/** Resumes the threads whose last attempt was lost. */
export class Crashes {
  #agent: Agent<unknown, unknown>;
  /** Those that were lost twice take turns at their step, so that only the one to blame runs out of tries. */
  #suspects = new PQueue({ concurrency: 1 });

  constructor(agent: Agent<unknown, unknown>) {
    this.#agent = agent;
  }

  /** There is no result if the thread has moved past `position`. */
  async resume(threadId: string, position: number): Promise<Result<unknown> | undefined> {
    const thread = this.#agent.thread(threadId);
    const retries = retriesIn((await thread.journal()).map(({ fact }) => fact));
    if (retries >= MOST_RETRIES) return this.#giveUp(threadId);
    const endTurn = retries > 0 ? await this.#turn() : undefined;
    try {
      // Stored first, since a process that dies stores nothing.
      if (!(await tryPost(this.#agent.store, threadId, position, [{ type: 'run.resumed' }]))) return undefined;
      let isPastStep = false;
      return await thread.resume({
        unasked: true,
        onEvent(event) {
          if (event.type === 'reply' || event.type === 'result') isPastStep = true;
          else if (event.type === 'state' && event.state === 'think' && isPastStep) endTurn?.();
        },
      });
    } finally {
      endTurn?.();
    }
  }

  #turn(): Promise<() => void> {
    return new Promise((begin) => void this.#suspects.add(() => new Promise<void>((end) => begin(end))));
  }

  /** Tells the chart before its first effect, so that it ends the run as it does for any other failure. */
  #giveUp(threadId: string): Promise<Result<unknown>> {
    const agent = this.#agent.with({});
    agent.watch(({ actor }) => ({ hold: () => void runOf(actor)?.send({ type: 'run.broke', error: CRASH_LOOP }) }));
    return agent.thread(threadId).resume({ unasked: true });
  }
}
