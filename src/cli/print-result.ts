import { stringify } from 'safe-stable-stringify';
import type { Result } from '../index.ts';
import { paint, printAnswer, printError, printNote } from './terminal.ts';

const STOPS: Record<NonNullable<Result<unknown>['reason']>, string> = {
  maxSteps: 'The run reached its limit of steps. Raise --max-turns to let it go on.',
  maxToolCalls: 'The run reached its limit of tool calls. Raise --max-tool-calls to let it go on.',
  noProgress: 'The model made no progress: its calls kept repeating or failing. See --no-progress-threshold.',
  budget: 'The run used up its budget. Raise limits.maxTokens or limits.maxCost to let it go on.',
  timeout: 'The run ran out of time. Raise limits.timeoutMs to let it go on.',
  cancelled: 'The run was cancelled.',
};

/** Prints the answer to standard output, and why there is none to standard error. */
export function printResult(result: Result<unknown>, json?: boolean): void {
  if (json) printAnswer(stringify(result, null, 2));
  else if (result.output !== undefined) printAnswer(stringify(result.output, null, 2) ?? '');
  else if (result.text) printAnswer(result.text);

  if (result.status === 'failed') printError(result.error.message);
  if (result.status === 'stopped') printNote(`${paint('yellow', 'stopped:')} ${STOPS[result.reason]}`);
}
