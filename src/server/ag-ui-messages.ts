// A thread in AG-UI's words.
import type { Message as AgUiMessage, ContentPart, Interrupt } from '@ag-ui/core';
import type { Call, Content } from '../../machines/messages.ts';
import type { Pending } from '../../machines/thread.ts';
import type { Room } from './room.ts';
import type { View } from './view.ts';

export const replyId = (at: number): string => `reply-${at}`;

export function contentOf(content: Content): string | ContentPart[] {
  if (typeof content === 'string') return content;
  return content.map((part) =>
    part.type === 'text' ? part : { type: 'image', source: { type: 'url', value: part.url } },
  );
}

// Calls go by our ids, since providers reuse theirs.
const toolCallOf = ({ ref, name, args }: Call) =>
  ({ id: ref, type: 'function', function: { name, arguments: JSON.stringify(args) } }) as const;

function resultOf({ ref, result: { status, text } }: Call): AgUiMessage {
  return {
    id: `result-${ref}`,
    role: 'tool',
    toolCallId: ref,
    content: text,
    ...(status !== 'ok' && { error: status }),
  };
}

/** A user's message keeps the id that it was sent with, so a client that sends it again adds nothing. */
export function messagesOf({ view, received }: Room, start = 0): AgUiMessage[] {
  const messages = view.history.from(start);
  const fromUser = messages.filter(({ role }) => role === 'user').length;
  const ids = fromUser > 0 ? [...received] : [];
  // Counted from the end, since a fork begins with messages that it never received.
  let next = ids.length - fromUser;
  return messages.flatMap((message, offset): AgUiMessage[] => {
    const at = start + offset;
    if (message.role === 'user')
      return [{ id: ids[next++] ?? `user-${at}`, role: 'user', content: contentOf(message.content) }];
    const { text, calls } = message;
    return [
      {
        id: replyId(at),
        role: 'assistant',
        content: text,
        ...(calls.length > 0 && { toolCalls: calls.map(toolCallOf) }),
      },
      ...calls.filter(({ ref }) => !view.openCalls.has(ref)).map(resultOf),
    ];
  });
}

const APPROVAL = {
  type: 'object',
  properties: { approved: { type: 'boolean' }, editedArgs: { type: 'object' }, reason: { type: 'string' } },
  required: ['approved'],
};
const REASONS = { approval: 'tool_call', question: 'input_required', unknown: 'agentchart:unknown' };

export function interruptOf({ openCalls }: View, { id, kind, tool, args, question, expiresAt }: Pending): Interrupt {
  return {
    id,
    reason: REASONS[kind],
    message: question ?? (kind === 'approval' ? `Allow ${tool}?` : `Did ${tool} take effect?`),
    toolCallId: [...openCalls].find((ref) => id.startsWith(`${ref}-`)),
    responseSchema: kind === 'approval' ? APPROVAL : undefined,
    expiresAt: expiresAt === undefined ? undefined : new Date(expiresAt).toISOString(),
    metadata: { kind, tool, args },
  };
}
