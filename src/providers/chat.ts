import type { Content } from '../../machines/messages.ts';
import { chatReader } from './chat-reader.ts';
import { labelled, type Protocol, type Target, type Turn } from './protocol.ts';

/** Gemini's documented stand-in, for a call that another model made. */
const UNSIGNED = { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } };

/** OpenAI's Chat Completions, and the servers that copy it. */
export function chat({ id, url, stream, options }: Target): Protocol {
  const isDeepSeek = url.hostname === 'api.deepseek.com';
  const isGemini = url.hostname === 'generativelanguage.googleapis.com';
  const isMistral = url.hostname.endsWith('.mistral.ai');
  const isOllama = url.hostname === 'ollama.com' || url.port === '11434';
  const hasMistralRules = isMistral || /(mis|mix|minis|magis|codes|devs|pix)tral/i.test(id);

  function user(content: Content, afterResults: boolean): object[] {
    const parts =
      typeof content === 'string'
        ? content
        : content.map((part) => (part.type === 'text' ? part : { type: 'image_url', image_url: { url: part.url } }));
    // Mistral's models refuse a user's message straight after a result.
    const bridge = afterResults && hasMistralRules ? [{ role: 'assistant', content: 'Noted.' }] : [];
    return [...bridge, { role: 'user', content: parts }];
  }

  function assistant({ text, calls, state }: Turn): object[] {
    if (calls.length === 0) return text ? [{ role: 'assistant', content: text, ...state?.message }] : [];
    const toolCalls = calls.map(({ id, name, args }, at) => ({
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
      ...(state ? state.calls?.[at] : isGemini && at === 0 && UNSIGNED),
    }));
    const reasoning = { ...(isDeepSeek && { reasoning_content: '' }), ...state?.message };
    const results = calls.map(({ id, result }) => ({ role: 'tool', tool_call_id: id, content: labelled(result) }));
    // A result can hold only text, so its images follow in a user's message.
    const images = calls.flatMap(({ id, name, result: { images } }) =>
      images?.length ? [{ type: 'text' as const, text: `Images from ${name} (call ${id}):` }, ...images] : [],
    );
    return [
      { role: 'assistant', content: text || null, ...reasoning, tool_calls: toolCalls },
      ...results,
      ...(images.length > 0 ? user(images, true) : []),
    ];
  }

  return {
    name: 'chat',
    path: '/chat/completions',
    historyField: 'messages',
    ids: { pattern: hasMistralRules ? /^[a-zA-Z0-9]{9}$/ : /^.{1,40}$/, unique: false },
    tool: (spec) => ({ type: 'function', function: spec }),
    head: ({ instructions, choice }) => ({
      opening: instructions ? { role: 'system', content: instructions } : undefined,
      fields: {
        [isDeepSeek || isMistral || isOllama ? 'max_tokens' : 'max_completion_tokens']: options.maxOutputTokens,
        tool_choice: typeof choice === 'object' ? { type: 'function', function: choice } : choice,
        ...(stream && !isMistral && { stream_options: { include_usage: true } }),
        // Claude caches only when asked, also behind a router.
        ...(url.hostname === 'openrouter.ai' && id.includes('anthropic/') && { cache_control: { type: 'ephemeral' } }),
      },
    }),
    user: ({ content }, afterResults) => user(content, afterResults),
    assistant,
    reader: chatReader,
  };
}
