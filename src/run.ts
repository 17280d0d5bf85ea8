import type { AnyActorRef } from 'xstate';
import { isRunning, isSettled } from '../machines/calls.ts';
import type { Context, MachineEvent } from '../machines/events.ts';
import { apply, type Fact } from '../machines/facts.ts';
import { ended } from '../machines/outcomes.ts';
import { type Result, resultOf } from '../machines/result.ts';
import { callsOf, type Thread } from '../machines/thread.ts';
import { contextOf } from './caller-context.ts';
import { type Clock, realClock } from './clock.ts';
import { messageOf, toRunError } from './errors.ts';
import { type Listeners, type RunEvent, tellParent } from './events.ts';
import { Journal, type JournalListener } from './journal.ts';
import type { Setup } from './options.ts';
import { Publisher } from './publisher.ts';
import { busy, type Loaded, load, whenFree } from './replay.ts';
import { deleteThread } from './sub-threads.ts';
import type { Task } from './task.ts';
import { Ticker } from './ticker.ts';
import type { EffectStart, Watch } from './watch.ts';

export type RunSetup = Listeners & {
  threadId: string;
  position: number;
  /** Gives the requester's context, or `undefined` if there is none to be had. */
  context: (thread: Thread) => unknown;
  /** A thread with no name of its own is dropped from a store in memory once nothing in it is open. */
  isUnnamed?: boolean;
  clock?: Clock;
  onWait?: () => void;
  /** The closing of the run that this one restarts. */
  earlier?: Promise<void>;
};

const RUN = Symbol('run');

/** The run of an actor, since the machine's context holds only JSON. */
export const runOf = (actor: AnyActorRef | undefined): Run | undefined => (actor as { [RUN]?: Run } | undefined)?.[RUN];

const NO_WATCHES: Watch[] = [];

/** What one run has outside the machine: its journal, its listeners, the caller's context and the running calls. */
export class Run implements JournalListener {
  setup: Setup;
  options: RunSetup;
  journal: Journal;
  clock: Clock;
  publisher = new Publisher(this);
  ticker = new Ticker(this);
  actor!: AnyActorRef;
  /** The effect of the state that the chart is in. */
  effect: Task | undefined;
  calls = new Map<string, Task>();
  /** The calls that the chart has started, and whose tools have not been entered. */
  unstarted = new Set<string>();
  watches: Watch[] = NO_WATCHES;
  isAttended = false;
  /** Restored from a snapshot, and not to act until the store has been asked. */
  isRecovering = false;
  closed: Promise<void> | undefined;
  /** When the event loop last had a turn. */
  yieldedAt = performance.now();
  #context: Promise<unknown> | undefined;
  #left: Context | undefined;
  #leaving: Promise<void> | undefined;

  constructor(setup: Setup, options: RunSetup) {
    this.setup = setup;
    this.options = options;
    this.clock = options.clock ?? realClock;
    this.journal = new Journal(setup.store, options.threadId, options.position, this);
  }

  /** Ties the run to its actor, and lets the agent's watchers join. */
  bind(actor: AnyActorRef, owner: string | null): this {
    this.actor = actor;
    this.journal.owner = owner;
    Object.defineProperty(actor, RUN, { value: this, configurable: true });
    const { models, watchers } = this.setup;
    const note = (text: string): void => {
      this.publisher.note = text;
    };
    const watched = { threadId: this.options.threadId, actor, isTemporary: this.#isTemporary, models, note };
    for (const watcher of watchers) {
      const watch = watcher(watched);
      if (watch) this.watches = [...this.watches, watch];
      this.clock = watch?.clock ?? this.clock;
    }
    return this;
  }

  /** Starts to keep the lease and to count time. */
  open(): void {
    this.journal.open();
    this.ticker.start();
  }

  /** The stored thread, once nobody else drives it. */
  async load(): Promise<Loaded> {
    const { store, threadId } = this.journal;
    await this.options.earlier;
    const loaded = await whenFree(store, threadId, await load(store, threadId));
    if (loaded.leased) throw busy(threadId);
    return loaded;
  }

  get #isTemporary(): boolean {
    return this.options.isUnnamed === true && this.setup.store.inMemory === true;
  }

  get isHeard(): boolean {
    return this.options.onEvent !== undefined || this.watches.length > 0 || this.actor._parent !== undefined;
  }

  /** What an effect must wait for before it starts, if anything. */
  hold(task: Task, call?: EffectStart['call']): Promise<void> | undefined {
    if (!this.watches.some((watch) => watch.hold)) return undefined;
    // An effect starts before the actor has the snapshot that it belongs to.
    return Promise.resolve().then(async () => {
      const state = this.actor.getSnapshot().value;
      for (const watch of this.watches) if (!task.ended) await watch.hold?.({ state, call }, task.signal);
    });
  }

  /** Enters the tool of the call `ref`, or the model, inside whatever the watchers put around it. */
  enter<Value>(work: () => Value, ref?: string): Value {
    return this.watches.reduce(
      (inner, watch) => (watch.around ? () => watch.around?.(inner, ref) as Value : inner),
      work,
    )();
  }

  get thread(): Context {
    return this.#left ?? this.actor.getSnapshot().context;
  }

  send(event: MachineEvent): void {
    if (!this.closed && this.actor.getSnapshot().status === 'active') this.actor.send(event);
  }

  context(): Promise<unknown> {
    this.#context ??= contextOf(this.options, this.thread);
    return this.#context;
  }

  emit(event: RunEvent): void {
    try {
      if (event.type === 'text') this.options.onText?.(event.text);
      this.options.onEvent?.(event);
      for (const watch of this.watches) watch.onEvent?.(event);
      if (!this.#left) tellParent(this.actor, event);
    } catch (error) {
      this.send({ type: 'run.broke', error: { code: 'listener', message: `A listener threw: ${messageOf(error)}` } });
    }
  }

  tell(fact: Fact): void {
    for (const watch of this.watches) {
      watch.onFact?.(fact);
      if (watch.onStored) this.journal.flush();
    }
  }

  onStored(): void {
    for (const watch of this.watches) watch.onStored?.();
  }

  onGuestFacts(facts: Fact[]): void {
    for (const fact of facts) this.tell(fact);
    this.send({ type: 'journal.grew', facts });
    if (facts.some((fact) => fact.type === 'cancel.requested')) this.send({ type: 'user.cancelled' });
  }

  onJournalError(error: unknown): void {
    this.send({ type: 'run.broke', error: toRunError(error, 'store') });
  }

  result(): Result<unknown> {
    const { threadId, failure } = this.journal;
    return failure ? failedResult(threadId, this.thread, failure) : resultOf(threadId, this.thread);
  }

  /** A parent that leaves the agent's state means a cancel, but XState stops a child without a word to its chart. */
  cancelIfLeft(): void {
    const parent = this.actor._parent?.getSnapshot();
    if (!parent || parent.status === 'stopped' || this.thread.ending) return;
    if (this.isRecovering) this.#leaving = this.#cancelStored().catch(() => {});
    else this.#cancel(this.thread);
  }

  async #cancelStored(): Promise<void> {
    const { thread, position } = await this.load();
    if (position === 0 || thread.ending) return;
    this.journal.position = position;
    this.isRecovering = false;
    this.#cancel({ ...this.thread, ...thread });
  }

  #cancel(before: Context): void {
    const facts = ended(before, { status: 'stopped', reason: 'cancelled' }, this.unstarted);
    this.#left = apply(before, facts);
    this.publisher.publish({ facts, before });
  }

  /** Ends the run's work and stores what is left. It never rejects: `journal.failure` tells what went wrong. */
  close(): Promise<void> {
    this.closed ??= this.#close();
    return this.closed;
  }

  async #close(): Promise<void> {
    this.effect?.end();
    // The next restart waits for this run alone, so this one waits for the one before it.
    if (this.isRecovering) await (this.#leaving ?? this.options.earlier);
    const { thread, journal } = this;
    const isWaiting = !thread.ending && this.actor.getSnapshot().hasTag('waiting');
    this.ticker.stop();
    for (const call of this.calls.values()) call.end();
    await journal.close(thread.ending?.status ?? (isWaiting ? 'waiting' : 'running'));
    await this.publisher.withdrawals;
    for (const watch of this.watches) watch.onEnd?.(this.result());
    const isOpen =
      isWaiting || callsOf(thread).some((call) => !isSettled(call) && (!isRunning(call) || call.effect !== 'read'));
    const isDisposable = this.#isTemporary && !this.isRecovering && !journal.failure;
    if (isDisposable && !isOpen && !this.watches.some((watch) => watch.keeps))
      await (this.publisher.hasChildren
        ? deleteThread(journal.store, journal.threadId)
        : journal.store.delete(journal.threadId));
  }
}

export function failedResult(threadId: string, thread: Thread, error: unknown): Result<unknown> {
  return { ...resultOf(threadId, { ...thread, ending: { status: 'failed', error: toRunError(error) } }), pending: [] };
}
