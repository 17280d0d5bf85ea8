import { withoutUndefined } from '../limits.ts';
import { Refusal } from './refusal.ts';

const DEFAULTS = {
  bodyBytes: 4_000_000,
  /** For each owner. */
  requestsPerMinute: 600,
  runs: 2000,
  runsPerOwner: 10,
  streamsPerOwner: 50,
};

/** What one handler accepts. Anything more is refused at once. */
export type HandlerLimits = typeof DEFAULTS;

const MINUTE_MS = 60_000;

export function readLimits(given: Partial<HandlerLimits> = {}): HandlerLimits {
  const limits = { ...DEFAULTS, ...withoutUndefined(given) };
  for (const [name, value] of Object.entries(limits)) {
    if (!Object.hasOwn(DEFAULTS, name)) {
      throw new TypeError(`There is no limit "${name}". Choose from: ${Object.keys(DEFAULTS).join(', ')}.`);
    }
    if (!Number.isSafeInteger(value) || value < 1)
      throw new RangeError(`limits.${name} must be a whole number above 0.`);
  }
  return limits;
}

/** Counts things under way, by name. */
export class Tally {
  total = 0;
  #counts = new Map<string, number>();

  of(name: string): number {
    return this.#counts.get(name) ?? 0;
  }

  /** Counts one more, until the function that this gives is called. */
  add(name: string): () => void {
    this.#change(name, 1);
    return () => this.#change(name, -1);
  }

  #change(name: string, by: number): void {
    const count = this.of(name) + by;
    this.total += by;
    if (count === 0) this.#counts.delete(name);
    else this.#counts.set(name, count);
  }
}

export class Quotas {
  streams = new Tally();
  #limits: HandlerLimits;
  #runs = new Tally();
  #requests = new Tally();
  #minuteEndsAt = 0;

  constructor(limits: HandlerLimits) {
    this.#limits = limits;
  }

  countRequest(owner: string): void {
    const [now, most] = [performance.now(), this.#limits.requestsPerMinute];
    if (now >= this.#minuteEndsAt) [this.#requests, this.#minuteEndsAt] = [new Tally(), now + MINUTE_MS];
    if (this.#requests.of(owner) >= most) {
      const seconds = Math.ceil((this.#minuteEndsAt - now) / 1000);
      throw new Refusal('rateLimited', `The limit is ${most} requests a minute. Wait ${seconds} s.`, seconds);
    }
    this.#requests.add(owner);
  }

  /** Takes a place for a run, and gives the function that frees it. */
  takeRun(owner: string): () => void {
    const { runs, runsPerOwner } = this.#limits;
    if (this.#runs.of(owner) >= runsPerOwner) {
      throw new Refusal('tooManyRuns', `The limit is ${runsPerOwner} runs at once. Wait for one, or cancel it.`, 1);
    }
    if (this.#runs.total >= runs) throw new Refusal('overloaded', 'The server is full. Try again.', 1);
    return this.#runs.add(owner);
  }

  mustFitStream(owner: string): void {
    const most = this.#limits.streamsPerOwner;
    if (this.streams.of(owner) >= most) {
      throw new Refusal('tooManyStreams', `The limit is ${most} open streams. Close one.`, 1);
    }
  }
}
