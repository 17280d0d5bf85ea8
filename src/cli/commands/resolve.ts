import type { Resolution } from '../../index.ts';
import { withoutUndefined } from '../../limits.ts';
import { continueThread } from '../continue-thread.ts';
import { UsageError } from '../exit.ts';
import type { DecisionFlags } from '../flags.ts';
import { userName } from '../user-name.ts';

type Flags = DecisionFlags & { result?: string; error?: string; retry?: true };

export default function resolve(threadId: string, requestId: string, flags: Flags) {
  const { by = userName(), result, error, retry } = flags;
  const resolution = withoutUndefined({ result, error, retry }) as Resolution;
  if (Object.keys(resolution).length !== 1) throw new UsageError('Give one of --result, --error and --retry.');
  return continueThread(
    { threadId, requestId },
    flags,
    (thread) => (run) => thread.resolve(requestId, resolution, { ...run, by }),
  );
}
