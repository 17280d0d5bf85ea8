import { continueThread } from '../continue-thread.ts';
import type { AgentFlags, OutputFlags } from '../flags.ts';

export default function resume(threadId: string, flags: AgentFlags & OutputFlags) {
  return continueThread({ threadId }, flags, (thread) => thread.resume);
}
