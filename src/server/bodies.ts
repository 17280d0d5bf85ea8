// What a client may send, checked once.

import { z } from 'zod';
import { readArguments } from '../arguments.ts';
import { Resolution } from '../http/resolution.ts';
import { readContent, readName } from '../input.ts';
import { Refusal } from './refusal.ts';

/** Turns what one of the core's readers throws into a refusal. */
export function checked<Value>(read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw new Refusal('invalid', error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message);
  }
}

const Decision = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('approve'),
    args: z.record(z.string(), z.json()).optional(),
    value: z.json().optional(),
  }),
  z.strictObject({ type: z.literal('deny'), reason: z.string().optional() }),
  z.strictObject({ type: z.literal('resolve'), resolution: Resolution }),
]);
export type Decision = z.infer<typeof Decision>;

export function readDecision(body: unknown): Decision {
  const decision = checked(() => Decision.parse(body));
  const problem = decision.type === 'approve' && decision.args && readArguments(decision.args).problem;
  if (problem) throw new Refusal('invalid', problem);
  return decision;
}

const Mail = z.object({ id: z.string(), content: z.unknown() });

export function readMail(body: unknown) {
  return checked(() => {
    const { id, content } = Mail.parse(body);
    return { id: readName("A message's id", id), content: readContent(content as never) };
  });
}
export type Mail = ReturnType<typeof readMail>;

/** Reads no further than the limit, whatever the request says of its length. */
export async function readJson(request: Request, bodyBytes: number): Promise<unknown> {
  // Any page can post a form with the user's cookies, but none can post JSON without asking first.
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get('content-type') ?? '')) {
    throw new Refusal('notJson', 'Send Content-Type: application/json.');
  }
  const tooLarge = (): Refusal => new Refusal('tooLarge', `The limit for a request is ${bodyBytes} bytes.`);
  if (Number(request.headers.get('content-length')) > bodyBytes) throw tooLarge();
  const decoder = new TextDecoder();
  let [text, bytes] = ['', 0];
  try {
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      bytes += chunk.length;
      if (bytes > bodyBytes) break;
      text += decoder.decode(chunk, { stream: true });
    }
    if (bytes <= bodyBytes) return JSON.parse(text + decoder.decode() || '{}');
  } catch {
    throw new Refusal('invalid', 'The body is not valid JSON.');
  }
  throw tooLarge();
}
