import { ModelError, type Reply } from '../model.ts';
import { argsText, type Draft, type DraftCall } from './draft.ts';
import { failure, filtered, isError, refusal } from './failures.ts';
import { listOf, type Reader, textOf, type Wire } from './protocol.ts';

/** Where Gemini and its proxies put a signature, on a message or on a call. */
const SIGNED_FIELDS = ['extra_content', 'thought_signature'];

/** Reads a Chat Completions reply. A whole message is read as one large delta. */
export function chatReader(draft: Draft): Reader {
  /** Fields that must go back with the message, and with each call. */
  const kept: Wire = {};
  const keptOfCall = new Map<DraftCall, Wire>();
  const byIndex = new Map<unknown, DraftCall>();
  let finishReason = '';
  let refused = '';
  let isComplete = false;

  function readChunk(chunk: Wire, isWhole: boolean): void {
    const usage = chunk.usage ?? chunk.x_groq?.usage;
    if (usage) draft.usage = usageOf(usage);
    const choice = chunk.choices?.[0];
    if (!choice || (!isWhole && choice.index > 0)) return;
    if (isError(choice)) throw failure(choice);
    if (isWhole) readDelta(choice.message ?? choice.delta ?? {}, true);
    else if (choice.delta) readDelta(choice.delta, false);
    else if (choice.message && !draft.text && draft.calls.length === 0) readDelta(choice.message, true);
    finishReason = textOf(choice.finish_reason) || finishReason;
    isComplete ||= isWhole || finishReason !== '';
  }

  function readDelta(delta: Wire, isWhole: boolean): void {
    const { content, reasoning_content: reasoning, tool_calls: calls } = delta;
    if (typeof reasoning === 'string') kept.reasoning_content = (kept.reasoning_content ?? '') + reasoning;
    draft.addReasoning(textOf(reasoning) || textOf(delta.reasoning));
    if (delta.reasoning_details) for (const detail of listOf(delta.reasoning_details)) keepDetail(detail, isWhole);
    if (typeof content === 'string') draft.addText(content);
    else for (const part of listOf(content)) readPart(part);
    if (delta.refusal) refused += textOf(delta.refusal);
    if (delta.extra_content || delta.thought_signature) keepSigned(delta, kept);
    if (calls?.length) for (const part of listOf(calls)) readCall(part, isWhole);
    else if (delta.function_call) readCall({ function: delta.function_call }, isWhole);
  }

  function readPart(part: Wire): void {
    if (part.type === 'refusal') refused += textOf(part.refusal);
    else if (part.type !== 'thinking') draft.addText(textOf(part.text ?? part));
    else for (const thought of [part.thinking].flat()) draft.addReasoning(textOf(thought?.text ?? thought));
  }

  /** A stream sends one detail in pieces, and its signature last. It must go back whole. */
  function keepDetail(detail: Wire, isWhole: boolean): void {
    kept.reasoning_details ??= [];
    const last = kept.reasoning_details.at(-1);
    const field = detail.type === 'reasoning.summary' ? 'summary' : 'text';
    const continues =
      last && last.type === detail.type && last.index === detail.index && !last.signature && !detail.data;
    if (isWhole || !continues) return void kept.reasoning_details.push(detail);
    const joined = textOf(last[field]) + textOf(detail[field]);
    for (const [key, value] of Object.entries(detail)) last[key] ||= value;
    last[field] = joined;
  }

  function readCall(part: Wire, isWhole: boolean): void {
    const id = typeof part.id === 'number' ? String(part.id) : textOf(part.id);
    const name = textOf(part.function?.name);
    const args = argsText(part.function?.arguments);
    let call = isWhole ? undefined : continuedCall(part.index, id, name, args);
    if (!call && !id && !name && !args) return;
    call ??= draft.addCall();
    if (part.index != null) byIndex.set(part.index, call);
    call.id ||= id;
    // A name may come in pieces, or again in every delta.
    if (name.startsWith(call.name)) call.name = name;
    else if (!call.args) call.name += name;
    if (part.extra_content || part.thought_signature)
      keptOfCall.set(call, keepSigned(part, keptOfCall.get(call) ?? {}));
    // Some servers open with `{}` as a placeholder, and some close by sending all of the arguments again.
    if (call.isClosed && (args === call.args || args === '{}')) return;
    if (call.isClosed && call.args === '{}' && args.trim()) call.clear();
    draft.addArgs(call, restates(args, call.args) ? args.slice(call.args.length) : args);
  }

  /** The call that a delta adds to, or none if it starts one. Servers leave out, repeat and reuse indexes and ids. */
  function continuedCall(index: unknown, id: string, name: string, args: string): DraftCall | undefined {
    const last = draft.calls.at(-1);
    const opens = args.trimStart().startsWith('{');
    if (index != null && !byIndex.has(index)) {
      const isStray = !name && (!id || id === last?.id) && !last?.isClosed && !(opens && last?.args);
      return isStray ? last : undefined;
    }
    const indexed = byIndex.get(index) ?? last;
    const call = id && id !== indexed?.id ? (draft.calls.findLast((other) => other.id === id) ?? indexed) : indexed;
    if (!call || !name || !call.name) return call;
    if (id && call.id && id !== call.id) return args && !opens && !call.isClosed ? call : undefined;
    if (name !== call.name)
      return call.args || (draft.names.has(call.name) && draft.names.has(name)) ? undefined : call;
    const isAnother = call.isClosed && opens && !(id && (args === call.args || call.args === '{}'));
    return isAnother ? undefined : call;
  }

  return {
    event(event) {
      if (event.type === '[DONE]') isComplete = true;
      else readChunk(event, false);
      return event.type === '[DONE]';
    },
    whole: (body) => readChunk(body, true),
    isComplete: () => isComplete,
    finish() {
      if (refused) throw refusal(refused);
      const stop = stopOf(finishReason.toLowerCase());
      if (Object.keys(kept).length === 0 && keptOfCall.size === 0) return { stop };
      return { stop, state: { message: kept, calls: draft.calls.map((call) => keptOfCall.get(call) ?? null) } };
    },
  };
}

/** Some servers send all of the arguments so far. Where a value is due, the same text would be a nested object. */
function restates(piece: string, before: string): boolean {
  return piece.length > before.length && piece.startsWith(before) && !/[:,[]$/.test(before.trimEnd());
}

function keepSigned(source: Wire, kept: Wire): Wire {
  for (const field of SIGNED_FIELDS) if (source[field]) kept[field] = source[field];
  return kept;
}

/** Whether calls were made is never read from here, because servers get that wrong. */
function stopOf(reason: string): Reply['stop'] {
  if (/length|max_tokens|context_window/.test(reason)) return 'length';
  if (/malformed/.test(reason)) throw new ModelError('badReply', `The model wrote a broken call (${reason}).`);
  if (/content_filter|safety|sensitive|recitation|prohibited|blocklist/.test(reason)) throw filtered();
  if (reason === 'refusal') throw refusal();
  if (/error|abort|insufficient_system/.test(reason))
    throw new ModelError('server', `The reply broke off (${reason}).`);
  return undefined;
}

function usageOf(usage: Wire): Reply['usage'] {
  const inputTokens = usage.prompt_tokens ?? 0;
  const cached = usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.num_cached_tokens;
  // Gemini and xAI count reasoning in the total, but not in the completion.
  const uncounted = Math.max(0, (usage.total_tokens ?? 0) - inputTokens - (usage.completion_tokens ?? 0));
  return {
    inputTokens,
    outputTokens: (usage.completion_tokens ?? 0) + uncounted,
    cachedTokens: cached ?? 0,
    cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
    reasoningTokens: usage.completion_tokens_details?.reasoning_tokens ?? uncounted,
  };
}
