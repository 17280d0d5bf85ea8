import { constants } from 'node:os';
import type { Debugger } from '../debugger.ts';
import type { Result, RunEvent } from '../index.ts';
import { EXIT } from './exit.ts';
import type { OutputFlags } from './flags.ts';
import { printResult } from './print-result.ts';
import { stepByKeys } from './stepping.ts';
import { startTrace } from './trace.ts';

const CANCEL_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export type StartRun = (options: {
  signal: AbortSignal;
  onEvent?: (event: RunEvent) => void;
}) => Promise<Result<unknown>>;

/** Shows one run from start to end, lets Ctrl-C cancel it, and gives its result and exit code. */
export async function play(start: StartRun, { json, quiet }: OutputFlags, stepper?: Debugger) {
  const controller = new AbortController();
  let signalCode: number | undefined;
  const cancel = (signal: (typeof CANCEL_SIGNALS)[number]): void => {
    signalCode = 128 + constants.signals[signal];
    controller.abort();
  };
  // Only once: a second Ctrl-C ends the process at once.
  for (const signal of CANCEL_SIGNALS) process.once(signal, cancel);

  try {
    using trace = quiet ? undefined : startTrace();
    using _keys = stepper && stepByKeys(stepper, trace);
    const result = await start({ signal: controller.signal, onEvent: trace?.show });
    printResult(result, json);
    if (result.ignored && result.status !== 'failed') return { result, code: EXIT.ignored };
    return { result, code: (result.status === 'stopped' && signalCode) || EXIT[result.status] };
  } finally {
    for (const signal of CANCEL_SIGNALS) process.off(signal, cancel);
  }
}
