import { continueThread } from '../continue-thread.ts';
import type { DecisionFlags } from '../flags.ts';
import { userName } from '../user-name.ts';

export default function deny(threadId: string, requestId: string, flags: DecisionFlags & { reason?: string }) {
  const { by = userName(), reason } = flags;
  return continueThread(
    { threadId, requestId },
    flags,
    (thread) => (run) => thread.deny(requestId, reason, { ...run, by }),
  );
}
