import type { AnyTransitionDefinition } from 'xstate';
import type { ModelRequest } from '../model.ts';
import { factsOf } from '../replay.ts';
import type { Store } from '../store.ts';
import type { Watch, Watcher } from '../watch.ts';
import type { Item } from './protocol.ts';

/** All that the inspector knows of one thread, in the order that it learnt it. */
export class Feed {
  items: Item[] = [];
  /** The viewers and runs that use it. */
  users = 0;
  isTemporary = false;
  #store: Store;
  #threadId: string;
  #onChange: () => void;
  #position = 0;
  #reading: Promise<unknown> = Promise.resolve();
  #request: ModelRequest | undefined;

  constructor(store: Store, threadId: string, onChange: () => void) {
    this.#store = store;
    this.#threadId = threadId;
    this.#onChange = onChange;
  }

  /** Takes in what the journal has gained. */
  catchUp(): Promise<void> {
    const read = this.#reading.then(async () => {
      const stored = await this.#store.read(this.#threadId, this.#position);
      if (!stored && this.#position > 0) [this.items, this.#position, this.#request] = [[], 0, undefined];
      for (const entry of stored?.entries ?? []) {
        for (const [index, fact] of factsOf(this.#threadId, [entry]).entries()) {
          this.#add({ type: 'fact', at: entry.at[index] ?? 0, fact });
        }
        this.#position++;
      }
    });
    this.#reading = read.catch(() => {});
    return read;
  }

  #add(item: Item): void {
    this.items.push(item);
    this.#onChange();
  }

  /** Hears from a run what the journal does not hold: transitions, requests and streaming text. */
  watch({ actor, isTemporary }: Parameters<Watcher>[0], transitions: AnyTransitionDefinition[]): Watch {
    // A viewer hears of a store's failure when it reads the feed.
    const catchUp = (): void => void this.catchUp().catch(() => {});
    const now = (snapshot = actor.getSnapshot()) => ({ at: Date.now(), messages: snapshot.context.messages.length });
    const inspection = actor.system.inspect((event) => {
      if (event.type !== '@xstate.microstep' || event.actorRef !== actor) return;
      for (const transition of event._transitions as AnyTransitionDefinition[]) {
        const state = (event.snapshot as unknown as { value: string }).value;
        this.#add({ type: 'transition', ...now(event.snapshot), edge: transitions.indexOf(transition), state });
      }
    });
    this.users++;
    catchUp();
    return {
      keeps: true,
      onStored: catchUp,
      onEvent: (event) => {
        if (event.type === 'text' || event.type === 'reasoning') this.#add({ ...event, ...now() });
        if (event.type === 'queued') this.#add({ type: 'queued', ref: event.ref, ...now() });
        if (event.type !== 'request') return;
        const { instructions = '', tools, toolChoice } = event.request;
        const last = this.#request;
        this.#request = { instructions, tools, messages: [] };
        this.#add({
          type: 'request',
          ...now(),
          model: event.model,
          toolChoice,
          instructions: instructions === last?.instructions ? undefined : instructions,
          tools: tools === last?.tools ? undefined : [...tools],
        });
      },
      onEnd: ({ status }) => {
        this.isTemporary = isTemporary && status !== 'waiting';
        inspection.unsubscribe();
        this.users--;
      },
    };
  }
}
