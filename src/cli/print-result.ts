import { configure } from 'safe-stable-stringify';
import type { Result } from '../index.ts';
import { paint, printAnswer, printError, printNote } from './terminal.ts';

// An output schema may produce what JSON cannot hold, such as a BigInt.
const stringify = configure({ deterministic: false });

const STOPS: Record<NonNullable<Result<unknown>['reason']>, string> = {
  maxSteps: 'The run reached its limit of steps. Raise --max-turns to let it go on.',
  maxToolCalls: 'The run reached its limit of tool calls. Raise --max-tool-calls to let it go on.',
  noProgress: 'The model made no progress: its calls kept repeating or failing. See --no-progress-threshold.',
  budget: 'The run used up its budget. Raise limits.maxTokens or limits.maxCost to let it go on.',
  timeout: 'The run ran out of time. Raise limits.timeoutMs to let it go on.',
  cancelled: 'The run was cancelled.',
};

/** What the model said on the way to a call is no answer. A stopped run has one only if it wrapped up. */
function hasAnswer({ status, messages }: Result<unknown>): boolean {
  const last = messages.at(-1);
  return status === 'done' || (status === 'stopped' && last?.role === 'assistant' && last.calls.length === 0);
}

/** Prints the answer to standard output, and why there is none to standard error. */
export function printResult(result: Result<unknown>, json?: boolean): void {
  if (json) printAnswer(stringify(result, null, 2));
  if (result.ignored) {
    // The answer in such a result is an earlier one, and must not pass for this decision's.
    const why = result.status === 'failed' ? result.error.message : result.ignored;
    printError(`The decision changed nothing. ${why}`);
    return;
  }
  if (!json && result.output !== undefined) printAnswer(stringify(result.output, null, 2) ?? '');
  else if (!json && hasAnswer(result)) printAnswer(result.text);

  if (result.status === 'failed') printError(result.error.message);
  if (result.status === 'stopped') printNote(`${paint('yellow', 'stopped:')} ${STOPS[result.reason]}`);
}
