import type { Published } from '../machines/actions.ts';
import type { Fact } from '../machines/facts.ts';
import { callByRef, isUnrepeatable, type OpenCall } from '../machines/thread.ts';
import { eventOf } from './events.ts';
import { keyChange } from './keys.ts';
import type { Run } from './run.ts';

/** A person's words are stored at once, so that no crash loses them. */
const FROM_A_PERSON = new Set<Fact['type']>(['message.received', 'call.answered']);
const DROPS_CALLS = new Set<Fact['type']>(['model.replied', 'model.failed', 'step.closed']);

/** Whether the fact ends a call that its tool expects to go on with. */
export const withdraws = (fact: Fact, call: OpenCall): boolean =>
  fact.type === 'call.settled' &&
  (call.request?.asker !== undefined || (call.resumable === true && fact.result.status === 'unknown'));

/** Takes the chart's new facts to the journal, the listeners and the tools that they concern. */
export class Publisher {
  /** A watcher's text, to be stored with the next fact. */
  note: string | undefined;
  hasChildren = false;
  withdrawals: Promise<unknown> | undefined;
  #run: Run;

  constructor(run: Run) {
    this.#run = run;
  }

  publish({ facts, before }: Published): void {
    const run = this.#run;
    let isUrgent = false;
    for (const fact of facts) {
      const call = fact.type === 'call.settled' ? callByRef(before, fact.ref) : undefined;
      const urgent = FROM_A_PERSON.has(fact.type) || (fact.type === 'call.settled' && (!call || isUnrepeatable(call)));
      run.tell(fact);
      // On the last fact, since one before it may begin the run.
      const note = fact === facts.at(-1) ? this.note : undefined;
      if (note) this.note = undefined;
      run.journal.add(note ? { ...fact, note } : fact, urgent, keyChange(run.options.threadId, before, fact));
      isUrgent ||= urgent;
      if (call && withdraws(fact, call)) this.#withdraw(call);
      this.hasChildren ||= fact.type === 'call.charged';
      if (run.calls.size > 0 && DROPS_CALLS.has(fact.type)) this.#dropCalls(fact);
      const event = run.isHeard && eventOf(fact, before);
      if (event) run.emit(event);
    }
    if (isUrgent) run.journal.flush();
  }

  #withdraw({ name, ref }: OpenCall): void {
    const { journal, setup } = this.#run;
    const { threadId, store } = journal;
    const tell = async (): Promise<unknown> => {
      // Only a withdrawal that was stored has happened.
      await journal.settled();
      return !journal.failure && setup.toolbox.all.get(name)?.tool.withdraw?.({ ref, threadId, store });
    };
    journal.flush();
    this.withdrawals = Promise.allSettled([this.withdrawals, tell()]);
  }

  /** Aborts the calls that the step no longer holds, such as the early reads of a discarded reply. */
  #dropCalls(fact: Fact): void {
    const kept = new Set(fact.type === 'model.replied' ? fact.calls.map(({ ref }) => ref) : []);
    for (const [ref, task] of this.#run.calls) if (!kept.has(ref)) task.end();
  }
}
