// Takes a turn at a stored thread: reads it, adds a person's facts and drives the machine from there.
import { apply, type Fact } from '../machines/facts.ts';
import { type Result, resultOf } from '../machines/result.ts';
import { callsOf, NEW_THREAD, type Thread } from '../machines/thread.ts';
import { contextOf } from './caller-context.ts';
import { type DriveOptions, drive, type Engine, withOutput } from './drive.ts';
import { RunFailure } from './errors.ts';
import { tryPost } from './journal.ts';
import { rebuiltContext } from './machine.ts';
import { busy, type Loaded, load, NOT_LOADED, whenFree } from './replay.ts';
import { failedResult } from './run.ts';
import { depthOf } from './sub-threads.ts';
import { storeForLater } from './thread-later.ts';
import { stateOf } from './thread-state.ts';

/** Who holds a thread. `runId` is the last run that they began themselves. */
export type Caller = { owner?: string; context?: unknown; runId?: string; asParent?: boolean };

export type SessionOptions = DriveOptions & { unasked?: boolean };

/** One call of a thread's method. */
export class Session {
  engine: Engine;
  threadId: string;
  caller: Caller;
  options: SessionOptions;
  /** Its facts are stored, and the running is left to a later `resume`. */
  isForLater = false;
  loaded: Loaded = NOT_LOADED;
  hasWritten = false;
  #context: Promise<unknown> | undefined;

  constructor(engine: Engine, threadId: string, caller: Caller, options: SessionOptions) {
    this.engine = engine;
    this.threadId = threadId;
    this.caller = caller;
    this.options = options;
  }

  get thread(): Thread {
    return this.loaded.thread;
  }

  /** Tries `attempt` on the thread as it stands, and again whenever another writer came first. */
  async until(attempt: () => Promise<Result<unknown> | undefined>): Promise<Result<unknown>> {
    try {
      this.mustNotBeChild();
      for (;;) {
        this.loaded = await load(this.engine.store, this.threadId);
        this.#context = undefined;
        const result = await attempt();
        if (result) return result;
      }
    } catch (error) {
      if (!(error instanceof RunFailure)) throw error;
      const { pending, status } = stateOf(this.threadId, this.loaded);
      return { ...failedResult(this.threadId, this.thread, error), pending: status === 'running' ? [] : pending };
    }
  }

  mustExist(): void {
    if (this.loaded.position === 0) throw new RunFailure('notFound', `There is no thread "${this.threadId}".`);
  }

  /** Only the call that began a sub-agent's thread knows which agent it is for. */
  mustNotBeChild(): void {
    if (this.caller.asParent || depthOf(this.threadId) === 0) return;
    throw new RunFailure('forbidden', `Thread "${this.threadId}" is a sub-agent's. Use the thread of its parent.`);
  }

  mustOwn(): void {
    const { owner } = this.caller;
    if (owner === undefined || this.loaded.position === 0 || owner === this.thread.owner) return;
    // Not even its history may show in the result.
    this.loaded = NOT_LOADED;
    throw new RunFailure('forbidden', `Thread "${this.threadId}" does not belong to "${owner}".`);
  }

  /** Waits while someone drives the thread, by default just long enough to outlast a dead process. */
  async follow(isEnough?: () => boolean): Promise<void> {
    this.loaded = await whenFree(this.engine.store, this.threadId, this.loaded, isEnough);
  }

  /** Goes on only with a thread that exists, and that nobody drives. */
  async free(): Promise<void> {
    await this.follow();
    if (this.loaded.leased) throw busy(this.threadId);
    this.mustExist();
  }

  /** Leaves a fact for whoever drives the thread. False if the thread has moved on since it was read. */
  async post(fact: Fact): Promise<boolean> {
    const { store } = this.engine;
    const isStored = await tryPost(store, this.threadId, this.loaded.position, [fact]);
    this.loaded = await load(store, this.threadId, this.loaded);
    return isStored;
  }

  /** The context of whoever began the run. The caller's own counts only if they are known to be that person. */
  context(thread: Thread, trustsCaller = false): Promise<unknown> {
    const { engine, threadId, caller } = this;
    const isOwner = caller.owner === undefined ? trustsCaller : caller.owner === thread.owner;
    const context = async (): Promise<unknown> =>
      (caller.runId === thread.run.id ? caller.context : engine.contexts.get(threadId)) ??
      (await rebuiltContext(engine, threadId, thread)) ??
      (isOwner ? caller.context : undefined);
    this.#context ??= contextOf({ threadId, context }, thread);
    return this.#context;
  }

  /** Adds the facts and runs the machine. There is no result if another writer came first. */
  async drive(facts: Fact[], trustsCaller = false): Promise<Result<unknown> | undefined> {
    const { threadId, thread, loaded } = this;
    if (this.isForLater) {
      this.hasWritten = await storeForLater(this.engine, threadId, loaded, facts);
      return this.hasWritten ? this.standing() : undefined;
    }
    const context = (now: Thread): Promise<unknown> => this.context(now, trustsCaller);
    const next = apply(thread, facts);
    // Found out now, a missing context leaves the thread as it is for a caller who has one. With no caller, it fails the run.
    const needsContext = callsOf(next).some(({ status }) => status === 'ready' || status === 'new');
    if (needsContext && !this.options.unasked) await context(next);
    const start = { threadId, position: loaded.position, thread, facts, context };
    const { result, hasWritten } = await drive(this.engine, start, this.options);
    this.hasWritten = hasWritten;
    return result.error?.code === 'takenOver' && !hasWritten ? undefined : result;
  }

  /** The result of a call that runs nothing. */
  async standing(): Promise<Result<unknown>> {
    // Here an error would mean a refusal, so an earlier run's failure must not show.
    if (this.isForLater) return resultOf(this.threadId, NEW_THREAD);
    const { owner: _owner, inbox: _inbox, ...state } = stateOf(this.threadId, this.loaded);
    if (state.status !== 'interrupted') return withOutput(this.engine, state as Result<unknown>);
    if (state.pending.length > 0) return { ...state, status: 'waiting' } as Result<unknown>;
    throw new RunFailure('interrupted', `Thread "${this.threadId}" lost its process. Resume it.`);
  }
}
