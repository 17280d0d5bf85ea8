import type { Context } from '../machines/events.ts';
import { Stopwatch } from './stopwatch.ts';
import type { EffectStart, Watcher } from './watch.ts';

/** Where a run is held. `context` is the machine's, not the caller's. */
export type Stop = EffectStart & { threadId: string; context: Context };

export type Breakpoint = { state: string } | { tool: string } | ((stop: Stop) => boolean);

export type DebuggerOptions = {
  paused?: boolean;
  breakpoints?: Breakpoint[];
  /** Holds only this thread's runs. */
  threadId?: string;
};

function isHit(breakpoint: Breakpoint, stop: Stop): boolean {
  if (typeof breakpoint === 'function') return breakpoint(stop);
  return 'tool' in breakpoint ? stop.call?.tool === breakpoint.tool : stop.state === breakpoint.state;
}

/** Holds an agent's runs at their effects. While it is paused, no effect starts and no time limit runs down. */
export class Debugger {
  breakpoints: Breakpoint[];
  #mode: 'running' | 'paused' | 'stepping' = 'running';
  #held = new Map<Stop, () => void>();
  #clock = new Stopwatch();
  #listeners = new Set<() => void>();
  #waiting: ((stop: Stop | undefined) => void)[] = [];
  #unwatch: () => void;

  constructor(agent: { watch(watcher: Watcher): () => void }, options: DebuggerOptions = {}) {
    this.breakpoints = options.breakpoints ?? [];
    if (options.paused) this.pause();
    this.#unwatch = agent.watch(({ threadId, actor }) => {
      if ((options.threadId ?? threadId) !== threadId) return undefined;
      return {
        clock: this.#clock,
        hold: (effect, signal) => this.#hold({ ...effect, threadId, context: actor.getSnapshot().context }, signal),
        onEnd: () => this.#enter(this.#mode === 'stepping' ? 'paused' : this.#mode, true),
      };
    });
  }

  get isPaused(): boolean {
    return this.#mode !== 'running';
  }

  /** The effect that `step` would start. */
  get stop(): Stop | undefined {
    return this.#held.keys().next().value;
  }

  /** Calls back whenever `isPaused` or `stop` may have changed. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Gives the stop once a run is held, or `undefined` if a run ends first. */
  stopped(): Promise<Stop | undefined> {
    return this.stop ? Promise.resolve(this.stop) : new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Work that is under way goes on, and the run is held at its next effect. */
  pause(): void {
    this.#enter('paused');
  }

  /** Starts the held effect, and gives the next stop. */
  step(): Promise<Stop | undefined> {
    this.#release(this.stop);
    this.#enter(this.stop ? 'paused' : 'stepping');
    return this.stopped();
  }

  /** Runs on, and gives the stop at the next breakpoint. */
  continue(): Promise<Stop | undefined> {
    for (const stop of this.#held.keys()) this.#release(stop);
    this.#enter('running');
    return this.stopped();
  }

  /** Lets every run go on, and holds no more. */
  detach(): void {
    this.#unwatch();
    this.breakpoints = [];
    void this.continue();
  }

  [Symbol.dispose](): void {
    this.detach();
  }

  #release(stop: Stop | undefined): void {
    if (!stop) return;
    this.#held.get(stop)?.();
    this.#held.delete(stop);
  }

  #hold(stop: Stop, signal: AbortSignal): Promise<void> | undefined {
    if (!this.isPaused && !this.breakpoints.some((breakpoint) => isHit(breakpoint, stop))) return undefined;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#held.set(stop, resolve);
    signal.addEventListener('abort', () => {
      this.#release(stop);
      this.#enter(this.#mode);
    });
    this.#enter('paused', true);
    return promise;
  }

  #enter(mode: 'running' | 'paused' | 'stepping', hasArrived = false): void {
    this.#mode = mode;
    this.#clock.isRunning = mode !== 'paused';
    if (hasArrived) for (const resolve of this.#waiting.splice(0)) resolve(this.stop);
    for (const listener of this.#listeners) listener();
  }
}
