// The little that is taken from an AG-UI request: its last message, and its answers to interrupts.
import { z } from 'zod';
import type { Pending } from '../../machines/thread.ts';
import { checked, type Decision, type Mail, readDecision, readMail } from './bodies.ts';

const Answer = z.object({
  interruptId: z.string(),
  status: z.enum(['resolved', 'cancelled']),
  payload: z.unknown().optional(),
});
export type Answer = z.infer<typeof Answer>;

const RunInput = z.object({
  threadId: z.string(),
  runId: z.string(),
  messages: z.array(z.object({ id: z.string(), role: z.string(), content: z.unknown().optional() })),
  resume: z.array(Answer).nullish(),
});

const Source = z.union([
  z.object({ type: z.literal('url'), value: z.string() }).transform(({ value }) => value),
  z
    .object({ type: z.literal('data'), value: z.string(), mimeType: z.string() })
    .transform(({ value, mimeType }) => `data:${mimeType};base64,${value}`),
]);
const Part = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('image'), source: Source }).transform(({ type, source }) => ({ type, url: source })),
]);
const Content = z.union([z.string(), z.array(Part)], 'A message holds text, and images by URL or as data.');

const Verdict = z.object(
  { approved: z.boolean(), editedArgs: z.unknown().optional(), reason: z.string().optional() },
  'The payload for an approval is { approved, editedArgs?, reason? }.',
);

export type RunInput = { threadId: string; runId: string; knownIds: string[]; mail?: Mail; answers: Answer[] };

export function readRunInput(body: unknown): RunInput {
  const { threadId, runId, messages, resume } = checked(() => RunInput.parse(body));
  const last = messages.at(-1);
  const content = last?.role === 'user' ? checked(() => Content.parse(last.content)) : undefined;
  const mail = content === undefined ? undefined : readMail({ id: last?.id, content });
  return { threadId, runId, knownIds: messages.map(({ id }) => id), mail, answers: resume ?? [] };
}

export function decisionOf({ kind }: Pending, { status, payload }: Answer): Decision {
  if (status === 'cancelled') return { type: 'deny' };
  if (kind === 'question') return readDecision({ type: 'approve', value: payload });
  if (kind === 'unknown') return readDecision({ type: 'resolve', resolution: payload });
  const { approved, editedArgs, reason } = checked(() => Verdict.parse(payload));
  return readDecision(approved ? { type: 'approve', args: editedArgs } : { type: 'deny', reason });
}
