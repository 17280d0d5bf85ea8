import type { Content } from '../../machines/messages.ts';
import { anthropicReader } from './anthropic-reader.ts';
import { weave } from './layout.ts';
import type { ToolChoice } from './options.ts';
import { inlineImage, isBlank, type Protocol, type Target, type Turn, type Wire, type WireCall } from './protocol.ts';

const OUTPUT_TOKENS = 16_384;
const CACHED = { type: 'ephemeral' };

/** Anthropic's Messages API. It joins neighbouring messages of one role itself. */
export function anthropicMessages({ options }: Target): Protocol {
  const { thinking, cache_control: cache }: Wire = { cache_control: CACHED, ...options.providerOptions };
  return {
    name: 'anthropic',
    path: '/v1/messages',
    // The version of every recording that this code is tested against.
    headers: { 'anthropic-version': '2023-06-01' },
    historyField: 'messages',
    ids: { pattern: /^[\w-]+$/, unique: true },
    tool: ({ name, description, parameters }) => ({ name, description, input_schema: parameters }),
    head: ({ instructions = '', choice }) => ({
      fields: {
        max_tokens: options.maxOutputTokens ?? OUTPUT_TOKENS + (thinking?.budget_tokens ?? 0),
        // One mark keeps the tools and instructions for other runs. The other moves along with the history.
        system: isBlank(instructions) ? undefined : [{ type: 'text', text: instructions, cache_control: cache }],
        cache_control: cache,
        tool_choice: choice && toolChoice(choice),
      },
    }),
    user({ content }) {
      const said = blocks(content);
      return [{ role: 'user', content: said.length > 0 ? said : blocks('(empty)') }];
    },
    assistant,
    reader: anthropicReader,
  };
}

function toolChoice(choice: ToolChoice): object {
  if (typeof choice === 'object') return { type: 'tool', ...choice };
  return { type: choice === 'required' ? 'any' : choice };
}

/** Blank text is refused anywhere. */
function blocks(content: Content): object[] {
  const parts = typeof content === 'string' ? [{ type: 'text' as const, text: content }] : content;
  return parts.flatMap((part): object[] => {
    if (part.type === 'text') return isBlank(part.text) ? [] : [part];
    const inline = inlineImage(part.url);
    const source = inline
      ? { type: 'base64', media_type: inline.mediaType, data: inline.data }
      : { type: 'url', url: part.url };
    return [{ type: 'image', source }];
  });
}

function assistant(turn: Turn): object[] {
  // A paused turn ends the history, and must not end in white space.
  const text = turn.calls.length > 0 ? turn.text : turn.text.trimEnd();
  const content = weave(
    { ...turn, text },
    {
      text: (text) => blocks(text)[0],
      call: ({ id, name, args }) => ({ type: 'tool_use', id, name, input: args }),
      isReasoning: ({ type }) => type === 'thinking' || type === 'redacted_thinking',
    },
  );
  const messages = [
    { role: 'assistant', content },
    { role: 'user', content: turn.calls.map(result) },
  ];
  return messages.filter((message) => message.content.length > 0);
}

function result({ id, result: { status, text, images = [] } }: WireCall): object {
  const failed = status !== 'ok';
  const content = blocks([{ type: 'text', text: failed && isBlank(text) ? 'Error' : text }, ...images]);
  return {
    type: 'tool_result',
    tool_use_id: id,
    ...(content.length > 0 && { content }),
    ...(failed && { is_error: true }),
  };
}
