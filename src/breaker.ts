// A circuit breaker that counts runs and not attempts, so that one request which fails again and again cannot open it.
import type { CircuitBreakerPolicy } from 'cockatiel';

export type BreakerOptions = {
  /** It opens when this many runs have failed with no success between them. 3 by default. */
  failures?: number;
  /** How long it stays open before one attempt is let through. 10 s by default. */
  cooldownMs?: number;
};

/** What an attempt showed of the service: that it is up, that it is down, or nothing. */
export type Health = 'up' | 'down' | undefined;

export type Breaker = {
  /** Asks to make an attempt. Unless the answer is no, it gives the function to report to. */
  pass(runId: string): ((health: Health) => void) | undefined;
  isOpen(): boolean;
};

export async function makeBreaker({ failures = 3, cooldownMs = 10_000 }: BreakerOptions): Promise<Breaker> {
  const { CircuitState, circuitBreaker, handleWhenResult } = await import('cockatiel');
  const failedRuns = new Set<string>();
  const policy: CircuitBreakerPolicy = circuitBreaker(
    handleWhenResult((health) => health !== 'up'),
    { halfOpenAfter: cooldownMs, breaker: { state: null, success() {}, failure: () => failedRuns.size >= failures } },
  );
  return {
    isOpen: () => policy.state === CircuitState.Open,
    pass(runId) {
      let settle: ((health: Health) => void) | undefined;
      const attempt = (): Promise<Health> =>
        new Promise((resolve) => {
          settle = resolve;
        });
      // The library would have others wait for a trial, which may hang.
      if (policy.state !== CircuitState.HalfOpen) policy.execute(attempt).catch(() => {});
      if (!settle) return undefined;
      return (health) => {
        if (health === 'up') failedRuns.clear();
        if (health === 'down' && failedRuns.size < failures) failedRuns.add(runId);
        settle?.(health);
      };
    },
  };
}
