import type { Content } from '../../machines/messages.ts';
import { weave } from './layout.ts';
import { labelled, type Protocol, type Target, type Turn, type WireCall } from './protocol.ts';
import { responsesReader } from './responses-reader.ts';

/** OpenAI's Responses API, used without stored state: each request holds the whole history. */
export function responses({ id, isHome, options }: Target): Protocol {
  const store = options.providerOptions?.store ?? (isHome ? false : undefined);
  // Models that cannot reason refuse to be asked for their reasoning.
  const include = /^(ft:)?(gpt-[34]|chatgpt)|-chat/.test(id) ? undefined : ['reasoning.encrypted_content'];
  return {
    name: 'responses',
    path: '/responses',
    historyField: 'input',
    ids: { pattern: /^.{1,64}$/, unique: false },
    // Left unsaid, `strict` would make every optional parameter required.
    tool: (spec) => ({ type: 'function', ...spec, strict: false }),
    head: ({ instructions, choice }) => ({
      fields: {
        instructions: instructions || undefined,
        max_output_tokens: options.maxOutputTokens,
        tool_choice: typeof choice === 'object' ? { type: 'function', ...choice } : choice,
        store,
        include,
      },
    }),
    user: ({ content }) => [{ role: 'user', content: input(content) }],
    assistant: (turn) => [...output(turn), ...turn.calls.map(result)],
    reader: (draft) => responsesReader(draft, store !== false),
  };
}

function input(content: Content): string | object[] {
  if (typeof content === 'string') return content;
  return content.map((part) =>
    part.type === 'text'
      ? { type: 'input_text', text: part.text }
      : { type: 'input_image', image_url: part.url, detail: 'auto' },
  );
}

function output(turn: Turn): object[] {
  return weave(turn, {
    text(text, fields) {
      if (!text) return undefined;
      const content = [{ type: 'output_text', text, annotations: [] }];
      return { type: 'message', role: 'assistant', status: 'completed', content, ...fields };
    },
    call: ({ id, name, args }, fields) => ({
      type: 'function_call',
      call_id: id,
      name,
      arguments: JSON.stringify(args),
      ...fields,
    }),
    isReasoning: (item) => item.type === 'reasoning',
  });
}

function result({ id, result }: WireCall): object {
  const text = labelled(result);
  const output = result.images?.length ? input([{ type: 'text', text }, ...result.images]) : text;
  return { type: 'function_call_output', call_id: id, output };
}
