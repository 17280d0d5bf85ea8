// One process of a played run: the real agent, with a model, tools and a clock that wait to be told what to do.
import type { AnyActorRef, InspectionEvent } from 'xstate';
import { isRunning } from '../../machines/calls.ts';
import type { Context } from '../../machines/events.ts';
import type { Result } from '../../machines/result.ts';
import { callByRef, callsOf, isUnrepeatable, type OpenCall } from '../../machines/thread.ts';
import type { Clock } from '../clock.ts';
import type { DriveOptions } from '../drive.ts';
import { type AgentOptions, type AgentThread, createAgent, type Reply, type Store } from '../index.ts';
import { resolveLimits } from '../limits.ts';
import { runOf } from '../run.ts';
import type { AnyTool } from '../tool.ts';

export const THREAD_ID = 'played';

type Gate<Value = unknown> = PromiseWithResolvers<Value>;

export type StageSetup = {
  options: AgentOptions;
  context: unknown;
  store: Store;
  onEnter(call: OpenCall): void;
  /** Told of each state before that state's effect starts. */
  onState(state: string): void;
};

export class Stage {
  thread: AgentThread<unknown>;
  /** What waits for a move: the model, and by the ref of its call, each tool and `reconcile`. */
  model: Gate<Reply> | undefined;
  tools = new Map<string, Gate & { attempt: number }>();
  searches = new Map<string, Gate>();
  /** The last command's result, once it has one. */
  result: Result<unknown> | undefined;
  #setup: StageSetup;
  #actor: AnyActorRef | undefined;
  #command: Promise<unknown> | undefined;
  #controller = new AbortController();
  #timers = new Set<{ callback(): void }>();
  #holder = '';
  #entering = '';
  #isDead = false;
  #failure: { error: unknown } | undefined;

  constructor(setup: StageSetup) {
    this.#setup = setup;
    const { options, context } = setup;
    const reply = (): Promise<Reply> => {
      this.model = Promise.withResolvers();
      return this.model.promise;
    };
    const tools = Object.entries(options.tools ?? {}).map(([name, tool]) => [name, this.#standIn(tool)]);
    this.thread = createAgent({
      ...options,
      model: [options.model]
        .flat()
        .map(({ id, prices }) => ({ provider: 'scripted', id, prices, breaker: false, reply })),
      tools: Object.fromEntries(tools),
      // No time passes in a script, and its answers have no text to fit a schema.
      limits: { ...options.limits, timeoutMs: undefined, approvalTimeoutMs: undefined, contextWindow: undefined },
      output: undefined,
      store: this.#mortal(setup.store),
      context: () => context,
    }).thread(THREAD_ID, { context });
  }

  get state(): string {
    return this.#actor?.getSnapshot().value;
  }

  get context(): Context {
    return this.#actor?.getSnapshot().context;
  }

  get isDriving(): boolean {
    return this.#command !== undefined;
  }

  /** Nothing more happens until the next move. */
  get isQuiet(): boolean {
    if (this.#failure) throw this.#failure.error;
    if (!this.isDriving) return true;
    if (this.state !== 'execute') return this.state === 'think' && this.model !== undefined;
    const running = callsOf(this.context).filter(isRunning);
    const entered = running.filter(({ ref, attempt }) => this.tools.get(ref)?.attempt === attempt);
    const awaitsKey = (call: OpenCall): boolean =>
      isUnrepeatable(call) &&
      call.key !== undefined &&
      entered.some(({ name, key }) => name === call.name && key === call.key);
    const { searching } = this.context;
    if (searching === null ? running.length === 0 : !this.searches.has(searching)) return false;
    return running.every((call) => entered.includes(call) || awaitsKey(call));
  }

  /** Starts one of the thread's commands. */
  drive(command: (options: DriveOptions) => Promise<Result<unknown>>): void {
    [this.result, this.#actor] = [undefined, undefined];
    this.#command = command({
      signal: this.#controller.signal,
      clock: this.#clock,
      inspect: (event) => this.#inspect(event),
      onEvent: (event) => {
        if (event.type === 'call') this.#entering = event.ref;
      },
    })
      .then(
        (result) => (this.result = result),
        (error) => (this.#failure = { error }),
      )
      .finally(() => (this.#command = undefined));
  }

  cancel(): void {
    if (this.isDriving) this.#controller.abort();
    else this.drive(this.thread.cancel);
  }

  /** Lets a running call's time run out. */
  timeOut(ref = ''): void {
    const before = [...this.#timers];
    // A task has one timer, so replacing it shows which one that was.
    const task = runOf(this.#actor)?.calls.get(ref);
    task?.after(0, () => {});
    before.find((timer) => !this.#timers.has(timer))?.callback();
  }

  /** Stops the process where it stands, with all that it knew stored, cuts it off from the store and frees its lease. */
  async kill(): Promise<void> {
    const run = runOf(this.#actor);
    if (run && this.isDriving) {
      const { send } = run;
      run.send = () => {};
      await run.journal.save().catch(() => {});
      run.send = send;
    }
    this.#isDead = true;
    this.#controller.abort();
    await this.#command;
    await this.#setup.store.renew(THREAD_ID, this.#holder, 0);
  }

  #inspect(event: InspectionEvent): void {
    if (event.type !== '@xstate.microstep' || this.#isDead) return;
    this.#actor = event.actorRef as AnyActorRef;
    this.#setup.onState((event.snapshot as { value?: string }).value ?? '');
  }

  /** Holds back every timeout. Any other wait is a backoff, which ends at once. */
  #clock: Clock = {
    now: () => 0,
    after: (ms, callback) => {
      const { tools = {}, limits } = this.#setup.options;
      const { toolTimeoutMs, idleTimeoutMs } = resolveLimits(limits);
      const timeouts = [toolTimeoutMs, idleTimeoutMs, ...Object.values(tools).map((tool) => tool.timeoutMs)];
      const timer = { callback };
      this.#timers.add(timer);
      if (!timeouts.includes(ms)) queueMicrotask(() => this.#timers.delete(timer) && callback());
      return () => void this.#timers.delete(timer);
    },
  };

  #standIn(tool: AnyTool): AnyTool {
    const run = (): Promise<unknown> => {
      const call = callByRef(this.context, this.#entering) as OpenCall;
      const gate = { ...Promise.withResolvers(), attempt: call.attempt };
      this.tools.set(call.ref, gate);
      this.#setup.onEnter(call);
      return gate.promise;
    };
    const reconcile = (): Promise<unknown> => {
      const gate = Promise.withResolvers();
      this.searches.set(this.context.searching ?? '', gate);
      return gate.promise;
    };
    const fallback = tool.effect === 'read' ? tool.fallback && run : undefined;
    return { ...tool, run, fallback, reconcile: tool.reconcile && reconcile, breaker: false, throttle: undefined };
  }

  #mortal(store: Store): Store {
    return {
      ...store,
      append: async (id, append) => {
        if (this.#isDead) throw new Error('The process is dead.');
        this.#holder = append.driver?.holder ?? this.#holder;
        return store.append(id, append);
      },
    };
  }
}
