/** Time as a run's limits see it. A debugger or a test can bring its own. */
export type Clock = {
  now(): number;
  /** Calls back once, unless the function that it returns is called first. */
  after(ms: number, callback: () => void): () => void;
};

/** A longer delay would overflow `setTimeout` and fire at once. It is almost 25 days. */
const LONGEST_DELAY = 2 ** 31 - 1;

export const realClock: Clock = {
  now: () => performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, Math.min(ms, LONGEST_DELAY));
    return () => clearTimeout(timer);
  },
};

export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Half a second, doubling to 8 s, less up to a quarter so that clients spread out. */
export const backoffMs = (failures: number): number =>
  Math.min(500 * 2 ** (failures - 1), 8000) * (1 - Math.random() / 4);
