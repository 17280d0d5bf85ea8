/** Thrown through the search when its time or memory is used up. */
export class OverBudget extends Error {
  limit: 'time' | 'memory';

  constructor(limit: 'time' | 'memory') {
    super(`The search ran out of ${limit} before it had covered its bounds.`);
    this.limit = limit;
  }
}

export class Budget {
  #until: number;
  #states: number;

  constructor(timeoutMs: number, maxStates: number) {
    this.#until = performance.now() + timeoutMs;
    this.#states = maxStates;
  }

  /** Counts memory in states, and looks at the time. */
  spend(states: number): void {
    this.#states -= states;
    if (this.#states < 0) throw new OverBudget('memory');
    if (performance.now() > this.#until) throw new OverBudget('time');
  }
}
