import type { MachineEvent } from '../machines/events.ts';
import type { Clock } from './clock.ts';

/** One attempt of one effect. Once it has ended, nothing that it reports reaches the machine. */
export class Task {
  ended = false;
  #host: { clock: Clock; send(event: MachineEvent): void };
  #controller: AbortController | undefined;
  #cancelTimer: (() => void) | undefined;
  #aborted = false;
  #onEnd: ((outcome?: MachineEvent) => void)[] | undefined;

  constructor(host: { clock: Clock; send(event: MachineEvent): void }) {
    this.#host = host;
  }

  /** Made when first read, since most tools never look at it. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#aborted) this.#controller.abort();
    return this.#controller.signal;
  }

  /** Sets the task's one timer. */
  after(ms: number, callback: () => void): void {
    this.#cancelTimer?.();
    if (!this.ended) this.#cancelTimer = this.#host.clock.after(ms, callback);
  }

  send(event: MachineEvent): void {
    if (!this.ended) this.#host.send(event);
  }

  /** Reports the task's outcome. With `abort`, work that is still under way is told to stop. */
  finish(event: MachineEvent, abort = false): void {
    if (this.ended) return;
    this.end(abort, event);
    this.#host.send(event);
  }

  /** Calls back with the task's outcome, or with none if it was ended from outside. */
  onEnd(callback: (outcome?: MachineEvent) => void): void {
    if (this.ended) callback();
    else this.#onEnd = [...(this.#onEnd ?? []), callback];
  }

  end(abort = true, outcome?: MachineEvent): void {
    if (this.ended) return;
    this.ended = true;
    this.#aborted = abort;
    this.#cancelTimer?.();
    if (abort) this.#controller?.abort();
    if (this.#onEnd) for (const callback of this.#onEnd) callback(outcome);
  }
}
