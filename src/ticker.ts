import type { Run } from './run.ts';

/** Reports the passing of time, for as long as the run has a time limit and is not waiting. */
export class Ticker {
  #run: Run;
  #cancel: (() => void) | undefined;

  constructor(run: Run) {
    this.#run = run;
  }

  start(): void {
    const { setup, clock, closed, thread } = this.#run;
    const { timeoutMs } = setup.limits;
    if (timeoutMs === undefined || closed) return;
    const from = clock.now();
    this.stop();
    this.#cancel = clock.after(Math.min(1000, timeoutMs / 20, timeoutMs - thread.spent.ms), () => {
      this.#run.send({ type: 'clock.ticked', ms: Math.ceil(clock.now() - from) });
      this.start();
    });
  }

  stop(): void {
    this.#cancel?.();
  }
}
