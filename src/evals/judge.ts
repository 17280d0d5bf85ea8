import { isNamed, messageOf, RunFailure } from '../errors.ts';
import type { Seen } from './trial.ts';

/** `text` is the last answer, and `data` is the case's own. */
export type JudgeInput = Seen & { name: string; input: string[]; data: unknown; text: string; signal: AbortSignal };

/** Gives `true` to pass. It fails a trial with `false`, with the reason as text, or by a failed assertion. */
export type Judge = (trial: JudgeInput) => boolean | string | Promise<boolean | string>;

const TIMEOUT_MS = 120_000;

/** Gives the failure, if there is one. Throws if the judge gave no verdict. */
export async function askJudge(judge: Judge, name: string, input: JudgeInput): Promise<string | undefined> {
  // Most evals have no judge.
  const { TaskCancelledError, TimeoutStrategy, timeout } = await import('cockatiel');
  let verdict: unknown;
  try {
    const patience = timeout(TIMEOUT_MS, TimeoutStrategy.Aggressive);
    verdict = await patience.execute(async ({ signal }) => judge({ ...input, signal }), input.signal);
  } catch (error) {
    const why = error instanceof TaskCancelledError ? `took over ${TIMEOUT_MS} ms.` : `threw: ${messageOf(error)}`;
    if (!isNamed(error, 'AssertionError')) throw new RunFailure('judge', `Judge "${name}" ${why}`);
    verdict = messageOf(error);
  }
  if (verdict === true) return undefined;
  if (verdict === false || typeof verdict === 'string') return `judge ${name}: ${verdict || 'it said no'}`;
  throw new RunFailure('judge', `Judge "${name}" must give true, false or a reason, and gave ${typeof verdict}.`);
}
