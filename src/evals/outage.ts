import type { RunError } from '../../machines/thread.ts';

const FROM_THE_REPLY = ['refused', 'truncated', 'tooLarge', 'badReply', 'contextFull'];
const OUTAGES = ['auth', 'quota', 'badRequest', 'rateLimit', 'server', 'network', 'idle'];

/** Whether a run failed for what the model said or did. Any other failure says nothing of the agent's quality. */
export const isModelsFault = ({ code }: RunError): boolean => FROM_THE_REPLY.includes(code);

/** Whether the provider gave no reply. */
export const isOutage = ({ code }: RunError): boolean => OUTAGES.includes(code);
