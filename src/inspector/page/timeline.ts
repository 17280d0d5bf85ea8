import { apply, type Fact, isFact } from '../../../machines/facts.ts';
import type { UserMessage } from '../../../machines/messages.ts';
import { NEW_THREAD, type Thread } from '../../../machines/thread.ts';
import type { Item } from '../protocol.ts';
import { stateAfter } from './infer-state.ts';

/** An item, and its place in the thread. */
export type Entry = Item & { index: number };

/** A user's message or a step, which is or would be message `position` of the history. */
export type Row = { slot: number; position: number; said?: UserMessage; entries: Entry[] };

/** A stay in one state, from item `index` on. Without `edge`, the state was inferred from facts. */
export type Moment = { index: number; slot: number; state: string; from?: string; edge?: number };

/** A fact this near to a transition is part of it, and may be listed on either side of it. */
const SAME_TRANSITION_MS = 50;

export const isReply = (item: Item): boolean => item.type === 'fact' && item.fact.type === 'model.replied';

export const factsIn = (items: readonly Item[]): Fact[] =>
  items.flatMap((item) => (item.type === 'fact' && isFact(item.fact) ? [item.fact] : []));

/** A thread's items, sorted into rows as they arrive. Adding one takes the same time however many there are. */
export class Timeline {
  items: Item[] = [];
  /** Has gaps. A step that failed leaves its position to the next message, so each position has two slots. */
  rows: (Row | undefined)[] = [];
  moments: Moment[] = [];
  latest: Thread = NEW_THREAD;
  #messages = 0;
  #hasReply = false;
  #inbox = new Map<string, UserMessage>();
  #rowOfCall = new Map<string, Row>();
  #factRow?: Row;
  #watchedRow?: Row;
  #transitionAt = Number.NEGATIVE_INFINITY;

  add(items: Item[]): void {
    for (const item of items) this.#place({ ...item, index: this.items.push(item) - 1 });
    this.latest = apply(this.latest, factsIn(items));
  }

  /** The last item of a moment, which lasts until the next one begins. */
  endOf(moment: number): number {
    return (this.moments[moment + 1]?.index ?? this.items.length) - 1;
  }

  /** The thread just after an item. */
  threadAt(index: number): Thread {
    return apply(NEW_THREAD, factsIn(this.items.slice(0, index + 1)));
  }

  #row(position: number, said?: UserMessage): Row {
    const slot = position * 2 + (said ? 1 : 0);
    this.rows[slot] ??= { slot, position, said, entries: [] };
    return this.rows[slot];
  }

  #place(entry: Entry): void {
    const { index, at } = entry;
    const { state: from, slot = 0 } = this.moments.at(-1) ?? {};
    if (entry.type === 'fact') {
      const row = this.#rowOfFact(entry.fact, entry);
      row?.entries.push(entry);
      this.#factRow = row ?? this.#factRow;
      if (at > this.#transitionAt + SAME_TRANSITION_MS) this.#infer(entry.fact, index);
      return;
    }
    const entersThink = entry.type === 'transition' && entry.state === 'think' && from !== 'think';
    if (entry.type !== 'transition' || entersThink) this.#watchedRow = this.#row(entry.messages);
    const row = this.#watchedRow ?? this.#factRow;
    row?.entries.push(entry);
    if (entry.type !== 'transition') return;
    this.#transitionAt = at;
    if (entry.state === from) return;
    this.moments.push({ index, slot: row?.slot ?? slot, state: entry.state, from, edge: entry.edge });
  }

  #infer(fact: Fact, index: number): void {
    const last = this.moments.at(-1);
    // An answer closes its step on the way to `finish`, without passing through `observe`.
    if (fact.type === 'run.ended' && fact.ending.status === 'done' && last?.state === 'observe') last.state = 'finish';
    // A request leaves no fact of its own, so only its outcome shows that the model was asked.
    const before = fact.type.startsWith('model.') ? 'think' : undefined;
    for (const state of [before, stateAfter(fact, last?.state, this.#hasReply)]) {
      const from = this.moments.at(-1)?.state;
      if (state && state !== from) this.moments.push({ index, slot: this.#factRow?.slot ?? 0, state, from });
    }
  }

  #rowOfFact(fact: Fact, entry: Entry): Row | undefined {
    switch (fact.type) {
      case 'thread.opened':
        return void this.#open(fact.seed, entry);
      case 'message.received':
        return void this.#inbox.set(fact.id, { role: 'user', content: fact.content });
      case 'inbox.read':
        for (const id of fact.ids) this.#say(this.#inbox.get(id), entry);
        return undefined;
      case 'note.added':
        return void this.#say({ role: 'user', content: fact.text, note: true }, entry);
      case 'model.replied':
        this.#hasReply = true;
        return this.#stepWith(fact.calls);
      case 'call.streamed':
        return this.#stepWith([fact.call]);
      case 'history.compacted':
      case 'model.failed':
        return this.#stepWith([]);
      case 'step.closed': {
        const row = this.#hasReply ? this.#row(this.#messages++) : undefined;
        this.#hasReply = false;
        return row;
      }
      case 'run.ended':
        return this.#factRow;
      default:
        return 'ref' in fact ? this.#rowOfCall.get(fact.ref) : undefined;
    }
  }

  #stepWith(calls: { ref: string }[]): Row {
    const row = this.#row(this.#messages);
    for (const { ref } of calls) this.#rowOfCall.set(ref, row);
    return row;
  }

  #say(message: UserMessage | undefined, entry: Entry): void {
    if (!message) return;
    this.#factRow = this.#row(this.#messages++, message);
    this.#factRow.entries.push(entry);
  }

  /** Gives each message that a fork starts with a row, seeded with that message alone. */
  #open({ messages = [], step }: Partial<Thread>, { at, index }: Entry): void {
    const seeded = (seed: Partial<Thread>): Entry => ({
      at,
      index,
      type: 'fact',
      fact: { type: 'thread.opened', seed },
    });
    for (const message of messages) {
      if (message.role === 'user') this.#say(message, seeded({}));
      else {
        this.#stepWith(message.calls).entries.push(seeded({ messages: [message] }));
        this.#messages++;
      }
    }
    if (step) this.#stepWith(step.calls).entries.push(seeded({ step }));
    this.#hasReply = Boolean(step?.reply);
  }
}
