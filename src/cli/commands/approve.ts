import { readArguments } from '../../arguments.ts';
import type { JsonObject } from '../../index.ts';
import { continueThread } from '../continue-thread.ts';
import { UsageError } from '../exit.ts';
import type { DecisionFlags } from '../flags.ts';
import { userName } from '../user-name.ts';

function readEdit(json: string): JsonObject {
  const { args, problem } = readArguments(json);
  if (problem || json.trim() === '') throw new UsageError(`--args must be a JSON object, such as '{"amount": 5}'.`);
  return args;
}

export default function approve(
  threadId: string,
  requestId: string,
  flags: DecisionFlags & { args?: string; answer?: string },
) {
  const { by = userName(), answer: value } = flags;
  const args = flags.args === undefined ? undefined : readEdit(flags.args);
  return continueThread({ threadId, requestId }, flags, (thread, { pending }) => {
    const kind = pending.find(({ id }) => id === requestId)?.kind;
    if (kind === 'question' && value === undefined) throw new UsageError('This request is a question. Give --answer.');
    // `--answer no` must not approve anything.
    if (kind === 'approval' && value !== undefined) {
      throw new UsageError('This request is no question. Approve it without --answer, or use `agentchart deny`.');
    }
    return (run) => thread.approve(requestId, { ...run, by, args, value });
  });
}
