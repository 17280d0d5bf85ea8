// What is kept of an agent's runs for Stately's page, whose protocol repeats the whole snapshot at each step.
import { createInspector } from '@statelyai/inspect';
import type { AnyActorRef, AnyMachineSnapshot, InspectionEvent } from 'xstate';
import type { Watcher } from '../watch.ts';

const KEPT_ITEMS = 10;
const KEPT_CHARS = 1000;
const KEPT_EVENTS = 100;
const KEPT_ENDED_RUNS = 5;

/** A copy with the end of each long list and the start of each long text. */
function trimmed(value: unknown): unknown {
  if (typeof value === 'function') return undefined;
  if (typeof value === 'string' && value.length > KEPT_CHARS) {
    return `${value.slice(0, KEPT_CHARS).toWellFormed()}… (${value.length} characters)`;
  }
  if (Array.isArray(value)) {
    const dropped = value.length - KEPT_ITEMS;
    return [...(dropped > 0 ? [`… (${dropped} earlier)`] : []), ...value.slice(-KEPT_ITEMS).map(trimmed)];
  }
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, trimmed(item)]));
}

function trimmedEvent(event: InspectionEvent): InspectionEvent | undefined {
  if (event.type !== '@xstate.event' && event.type !== '@xstate.snapshot') return undefined;
  if (event.type === '@xstate.event') return { ...event, event: trimmed(event.event) as never };
  const { status, value, tags, context, output } = event.snapshot as AnyMachineSnapshot;
  const { event: cause, snapshot } = trimmed({
    event: event.event,
    snapshot: { status, value, tags: [...tags], context, output },
  }) as typeof event;
  return { ...event, event: cause, snapshot };
}

/** `json` is one event of Stately's protocol. */
export type Logged = { number: number; json: string };

/** Each run's definition and its latest events, which end in its current state. */
export class StatelyLog {
  #runs = new Set<Logged[]>();
  #ended: Logged[][] = [];
  #count = 0;
  #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** What a viewer lacks who has seen up to this number. */
  after(number: number): Logged[] {
    return [...this.#runs].flatMap((events) => events.filter((event) => event.number > number));
  }

  watcher: Watcher = ({ actor }) => {
    const events: Logged[] = [];
    this.#runs.add(events);
    const { inspect } = createInspector({
      send: (event) => {
        events.push({ number: ++this.#count, json: JSON.stringify(event) });
        if (events.length > KEPT_EVENTS) events.splice(1, 1);
        this.#onChange();
      },
    });
    // XState announced the actor before a watcher could join, and Stately would read its whole snapshot.
    const { id, sessionId, logic } = actor as AnyActorRef & { logic: unknown };
    const actorRef = { id, sessionId, logic, getSnapshot: () => ({ status: 'active' }) };
    inspect.next?.({ type: '@xstate.actor', actorRef: actorRef as never, rootId: sessionId });
    // The system's other actors are our effects, whose input is the history again, or else the app's own.
    const subscription = actor.system.inspect((event) => {
      const shown = event.actorRef === actor && trimmedEvent(event);
      if (shown) inspect.next?.({ ...shown, rootId: sessionId });
    });
    return {
      onEnd: () => {
        subscription.unsubscribe();
        if (this.#ended.push(events) > KEPT_ENDED_RUNS) this.#runs.delete(this.#ended.shift() as Logged[]);
      },
    };
  };
}
