/** Wakes those who follow something when it changes. A change never waits for them. */
export class Changes {
  count = 0;
  #sleepers = new Set<() => void>();

  notify = (): void => {
    this.count++;
    for (const wake of this.#sleepers) wake();
  };

  /** Resolves once there has been a change since `count` was read, or after `ms`, to look for other processes' work. */
  async since(count: number, ms: number): Promise<void> {
    if (count !== this.count) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, ms);
    this.#sleepers.add(resolve);
    await promise;
    this.#sleepers.delete(resolve);
    clearTimeout(timer);
  }
}
