import type {
  LanguageModelV4FinishReason as FinishReason,
  LanguageModelV4StreamPart as Part,
  LanguageModelV4ToolCall as ToolCall,
  LanguageModelV4Usage as Usage,
} from '@ai-sdk/provider';
import { ModelError, type Reply } from '../model.ts';
import { streamFailure } from './ai-sdk-failures.ts';
import { stopOf as anthropicStop } from './anthropic-reader.ts';
import type { Draft, DraftCall } from './draft.ts';
import { endedEarly, filtered, refusal } from './failures.ts';
import type { Layout } from './layout.ts';
import { type Reader, textOf, type Wire } from './protocol.ts';

type PartReader = { part(part: Part): void; finish: Reader['finish'] };
/** A call, and its place in the layout. */
type Started = { call: DraftCall; place: { call: true; fields?: Wire } };
type Block = Extract<Part, { type: `${'text' | 'reasoning'}-${'start' | 'delta' | 'end'}` }>;

/** Folds the parts of an AI SDK stream into a draft. A part's `providerMetadata` goes back as `providerOptions`. */
export function partReader(draft: Draft): PartReader {
  const layout: Layout = [];
  const blocks = new Map<string, Wire>();
  /** The calls whose arguments are still arriving, by id. */
  const unfinished = new Map<string, Started>();
  let ending: FinishReason | undefined;
  let refused = '';

  function keep(item: object): void {
    const json = JSON.stringify(item);
    draft.count(json.length);
    layout.push({ item: JSON.parse(json) });
  }

  function readBlock(part: Block): void {
    const isText = part.type.startsWith('text');
    const key = `${isText} ${part.id}`;
    if (part.type.endsWith('start') || !blocks.has(key)) {
      blocks.set(key, isText ? { chars: 0 } : { item: { type: 'reasoning', text: '' } });
      layout.push(blocks.get(key));
    }
    const block = blocks.get(key);
    const delta = 'delta' in part ? part.delta : '';
    if (isText) {
      draft.addText(delta);
      block.chars += delta.length;
      if (part.providerMetadata) block.fields = part.providerMetadata;
    } else {
      draft.addReasoning(delta);
      block.item.text += delta;
      if (part.providerMetadata) block.item.providerOptions = part.providerMetadata;
    }
  }

  function startCall(id: string, name: string): Started {
    const known = unfinished.get(id);
    if (known) return known;
    const started = { call: Object.assign(draft.addCall(), { id, name }), place: { call: true as const } };
    layout.push(started.place);
    unfinished.set(id, started);
    return started;
  }

  function endCall({ toolCallId: id, toolName: name, input, providerMetadata }: ToolCall): void {
    const isRepeat = (call: DraftCall) => call.id === id && call.name === name && call.args === input;
    if (id && !unfinished.has(id) && draft.calls.some(isRepeat)) return;
    const { call, place } = startCall(id, name);
    unfinished.delete(id);
    place.fields = providerMetadata;
    draft.setArgs(call, input);
  }

  function part(part: Part): void {
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end':
        readBlock(part);
        break;
      case 'tool-input-start':
        if (!part.providerExecuted && draft.names.has(part.toolName)) startCall(part.id, part.toolName);
        break;
      case 'tool-input-delta': {
        const call = unfinished.get(part.id)?.call;
        if (call) draft.addArgs(call, part.delta);
        else draft.count(part.delta.length);
        break;
      }
      case 'tool-call':
        if (part.providerExecuted) keep({ ...sentBack(part), input: JSON.parse(part.input || '{}') });
        else endCall(part);
        break;
      case 'tool-result': {
        const { result: value, isError, preliminary, ...rest } = part;
        if (!preliminary) keep({ ...sentBack(rest), output: { type: isError ? 'error-json' : 'json', value } });
        break;
      }
      case 'custom':
        keep(sentBack(part));
        break;
      case 'tool-approval-request':
        throw new ModelError('badRequest', "A provider's tool asked for approval. Turn that off, or use a tool().");
      case 'raw': {
        const words = refusalIn(part.rawValue);
        draft.count(words.length);
        refused += words;
        break;
      }
      case 'finish':
        ending = part.finishReason;
        draft.usage = usageOf(part.usage);
        break;
      case 'error':
        throw streamFailure(part.error);
    }
  }

  function finish(): ReturnType<Reader['finish']> {
    if (refused) throw refusal(refused);
    const stop = stopOf(ending, draft.text);
    if (unfinished.size > 0 && stop !== 'length') throw new ModelError('badReply', 'The reply ended inside a call.');
    // Even a bare layout marks the calls' ids as this model's own.
    const isPlain = layout.every((part) => 'chars' in part && !part.fields);
    return { stop, state: isPlain ? undefined : { layout } };
  }

  return { part, finish };
}

const sentBack = ({ providerMetadata, ...part }: Wire): object => ({ ...part, providerOptions: providerMetadata });

/** OpenAI's two protocols put a refusal in a field of its own. */
const refusalIn = (raw: Wire): string =>
  textOf(raw?.type === 'response.refusal.delta' ? raw.delta : raw?.choices?.[0]?.delta?.refusal);

function stopOf(ending: FinishReason | undefined, text: string): Reply['stop'] {
  // Before `interrupted` existed, providers gave `other` with no reason.
  if (!ending || ending.unified === 'interrupted' || (ending.unified === 'other' && !ending.raw)) throw endedEarly();
  const { unified, raw } = ending;
  if (unified === 'content-filter') throw raw === 'refusal' ? refusal(text) : filtered();
  if (unified === 'error') throw new ModelError('badReply', `The reply ended in an error (${raw ?? 'no reason'}).`);
  if (unified === 'length') return 'length';
  // The SDK has no word for a paused turn, or for one that the server timed out.
  return anthropicStop({ stop_reason: raw }, text);
}

function usageOf({ inputTokens: input, outputTokens: output }: Usage): Reply['usage'] {
  return {
    inputTokens: input.total ?? 0,
    outputTokens: output.total ?? 0,
    cachedTokens: input.cacheRead ?? 0,
    cacheWriteTokens: input.cacheWrite ?? 0,
    reasoningTokens: output.reasoning ?? 0,
  };
}
