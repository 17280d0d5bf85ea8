// Messages in the shapes of the GenAI conventions, which take them as values and not as JSON text.
import type { Attributes } from '@opentelemetry/api';
import type { Content, Message } from '../../machines/messages.ts';
import type { NewCall, ReplyText } from '../../machines/thread.ts';
import type { ModelRequest } from '../model.ts';

const text = (content: string): object => ({ type: 'text', content });

function fromUser(content: Content): object {
  if (typeof content === 'string') return { role: 'user', parts: [text(content)] };
  // An image's bytes would swamp a trace.
  const image = (url: string): object => ({
    type: 'uri',
    modality: 'image',
    uri: url.replace(/^(data:[^,]*,).*/is, '$1'),
  });
  return { role: 'user', parts: content.map((part) => (part.type === 'text' ? text(part.text) : image(part.url))) };
}

function fromModel(reply: ReplyText, calls: readonly NewCall[]): object {
  const parts = [
    reply.reasoning && { type: 'reasoning', content: reply.reasoning },
    reply.text && text(reply.text),
    ...calls.map(({ id, name, args }) => ({ type: 'tool_call', id, name, arguments: args })),
  ];
  return { role: 'assistant', parts: parts.filter(Boolean) };
}

function fromHistory(message: Message): object[] {
  if (message.role === 'user') return [fromUser(message.content)];
  const parts = message.calls.map(({ id, result }) => ({ type: 'tool_call_response', id, response: result.text }));
  return [fromModel(message, message.calls), ...(parts.length > 0 ? [{ role: 'tool', parts }] : [])];
}

export const promptContent = (prompts: Content[]): Attributes => ({
  'gen_ai.input.messages': prompts.map(fromUser),
});

export const requestContent = ({ instructions, messages }: ModelRequest): Attributes => ({
  'gen_ai.system_instructions': instructions ? [text(instructions)] : undefined,
  'gen_ai.input.messages': messages.flatMap(fromHistory),
});

export const replyContent = (reply: ReplyText, calls: readonly NewCall[] = []): Attributes => ({
  'gen_ai.output.messages': [fromModel(reply, calls)],
});
