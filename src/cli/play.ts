import type { Debugger } from '../debugger.ts';
import type { Result, RunEvent } from '../index.ts';
import { cancelOnSignal } from './cancel-on-signal.ts';
import { EXIT } from './exit.ts';
import type { OutputFlags } from './flags.ts';
import { printResult } from './print-result.ts';
import { stepByKeys } from './stepping.ts';
import { startTrace } from './trace.ts';

export type StartRun = (options: {
  signal: AbortSignal;
  onEvent?: (event: RunEvent) => void;
}) => Promise<Result<unknown>>;

/** Shows one run from start to end, lets Ctrl-C cancel it, and gives its result and exit code. */
export async function play(start: StartRun, { json, quiet }: OutputFlags, stepper?: Debugger) {
  using stop = cancelOnSignal();
  using trace = quiet ? undefined : startTrace();
  using _keys = stepper && stepByKeys(stepper, trace);
  const result = await start({ signal: stop.signal, onEvent: trace?.show });
  printResult(result, json);
  if (result.ignored && result.status !== 'failed') return { result, code: EXIT.ignored };
  return { result, code: (result.status === 'stopped' && stop.code()) || EXIT[result.status] };
}
