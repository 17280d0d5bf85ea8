import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** A signal that Ctrl-C or SIGTERM aborts. `code` gives the exit code for the one that came, if any. */
export function cancelOnSignal(): Disposable & { signal: AbortSignal; code(): number | undefined } {
  const controller = new AbortController();
  let code: number | undefined;
  const cancel = (signal: (typeof SIGNALS)[number]): void => {
    code = 128 + constants.signals[signal];
    controller.abort();
  };
  // Only once: a second Ctrl-C ends the process at once.
  for (const signal of SIGNALS) process.once(signal, cancel);
  return {
    signal: controller.signal,
    code: () => code,
    [Symbol.dispose]() {
      for (const signal of SIGNALS) process.off(signal, cancel);
    },
  };
}
