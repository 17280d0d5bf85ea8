import { type Clock, realClock } from './clock.ts';

/** A clock whose timers wait while it is stopped. */
export class Stopwatch implements Clock {
  #stoppedAt: number | undefined;
  #lost = 0;
  #timers = new Map<{ due: number; callback: () => void }, (() => void) | undefined>();

  now(): number {
    return (this.#stoppedAt ?? realClock.now()) - this.#lost;
  }

  after(ms: number, callback: () => void): () => void {
    const timer = { due: this.now() + ms, callback };
    this.#arm(timer);
    return () => {
      this.#timers.get(timer)?.();
      this.#timers.delete(timer);
    };
  }

  #arm(timer: { due: number; callback: () => void }): void {
    this.#timers.get(timer)?.();
    const fire = (): void => {
      this.#timers.delete(timer);
      timer.callback();
    };
    this.#timers.set(timer, this.#stoppedAt === undefined ? realClock.after(timer.due - this.now(), fire) : undefined);
  }

  set isRunning(isRunning: boolean) {
    if (isRunning === (this.#stoppedAt === undefined)) return;
    this.#lost += realClock.now() - (this.#stoppedAt ?? realClock.now());
    this.#stoppedAt = isRunning ? undefined : realClock.now();
    for (const timer of this.#timers.keys()) this.#arm(timer);
  }
}
