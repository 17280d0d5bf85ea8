import { ModelError, type Reply } from '../model.ts';
import type { Draft, DraftCall } from './draft.ts';
import { refusal } from './failures.ts';
import type { Layout } from './layout.ts';
import { listOf, type Reader, textOf, type Wire } from './protocol.ts';

/** One content block. `json` is the input of a tool that the server runs itself. */
type Slot = { block: Wire; chars: number; json: string; call?: DraftCall };

/** Reads a Messages reply. A whole message is read as a start event that already holds every block. */
export function anthropicReader(draft: Draft): Reader {
  const slots: Slot[] = [];
  const byIndex = new Map<unknown, Slot>();
  const usage: Wire = {};
  let ending: Wire = {};
  let isComplete = false;

  function readMessage(message: Wire): void {
    if (slots.length > 0) throw new ModelError('badReply', 'The server began its reply a second time.');
    for (const [index, block] of listOf(message.content).entries()) startBlock(index, block);
    readEnding(message, message.usage);
  }

  function readEnding(delta: Wire, counts: Wire): void {
    if (delta?.stop_reason) ending = delta;
    for (const [key, count] of Object.entries(counts ?? {})) if (count) usage[key] = count;
    draft.usage = usageOf(usage);
  }

  function startBlock(index: unknown, block: Wire): Slot {
    const known = byIndex.get(index);
    // An opening that is sent twice must not leave a call without arguments behind.
    if (known?.call?.args === '' && known.call.id === block.id) return Object.assign(known, { block });
    takeInput(slots.at(-1));
    const slot: Slot = { block, chars: 0, json: '' };
    slots.push(slot);
    byIndex.set(index, slot);
    if (block.type === 'text') addText(slot, textOf(block.text));
    else if (block.type === 'thinking') draft.addReasoning(textOf(block.thinking));
    else if (block.type === 'tool_use') {
      slot.call = draft.addCall();
      slot.call.id = textOf(block.id);
      slot.call.name = textOf(block.name);
    }
    return slot;
  }

  /** A block's own input counts when no deltas followed it. An empty one is left out, since they still may. */
  function takeInput(slot?: Slot): void {
    if (slot?.call?.args === '' && Object.keys(slot.block.input ?? {}).length > 0) {
      draft.setArgs(slot.call, slot.block.input);
    }
  }

  function addText(slot: Slot, text: string): void {
    slot.chars += text.length;
    draft.addText(text);
  }

  function readDelta(index: unknown, delta: Wire): void {
    const slot = byIndex.get(index) ?? startBlock(index, { type: 'text' });
    const { block, call } = slot;
    if (delta.type === 'text_delta') addText(slot, textOf(delta.text));
    else if (delta.type === 'signature_delta') block.signature = textOf(block.signature) + textOf(delta.signature);
    else if (delta.type === 'thinking_delta') {
      block.thinking = textOf(block.thinking) + textOf(delta.thinking);
      draft.addReasoning(textOf(delta.thinking));
    } else if (delta.type === 'input_json_delta') {
      if (call) draft.addArgs(call, delta.partial_json);
      else if (block.type === 'text') throw new Error('it holds arguments that belong to no call');
      else slot.json += textOf(delta.partial_json);
    } else if (delta.type === 'compaction_delta') Object.assign(block, delta, { type: block.type });
  }

  function layout(isCutOff: boolean): Layout {
    return slots.flatMap(({ block, chars, json, call }): Layout => {
      if (call) return [{ call: true }];
      if (block.type === 'text') return [{ chars }];
      // Thinking that was never signed is refused, and so is half a call to the server's own tool.
      if ((block.type === 'thinking' && !block.signature) || (json && isCutOff && block === slots.at(-1)?.block))
        return [];
      return [{ item: json ? { ...block, input: JSON.parse(json) } : block }];
    });
  }

  return {
    event(event) {
      if (event.type === 'content_block_delta') readDelta(event.index, event.delta);
      else if (event.type === 'content_block_start') startBlock(event.index, event.content_block);
      else if (event.type === 'message_start') readMessage({ ...event.message, stop_reason: null });
      else if (event.type === 'message_delta') readEnding(event.delta, event.usage);
      isComplete ||= event.type === 'message_stop' || Boolean(ending.stop_reason);
      return event.type === 'message_stop';
    },
    whole(body) {
      readMessage(body);
      isComplete = Array.isArray(body.content) || Boolean(body.stop_reason);
    },
    isComplete: () => isComplete,
    finish() {
      const stop = stopOf(ending, draft.text);
      takeInput(slots.at(-1));
      const isPlain = slots.every(({ block, call }) => call || block.type === 'text');
      return { stop, state: isPlain ? undefined : { layout: layout(stop === 'length') } };
    },
  };
}

export function stopOf({ stop_reason: reason, stop_details: details }: Wire, text: string): Reply['stop'] {
  if (reason === 'refusal') throw refusal(textOf(details?.explanation) || text);
  if (reason === 'schema_enforcement_failed') {
    throw new ModelError('badReply', `The reply did not fit its schema (${reason}).`);
  }
  if (reason === 'server_timeout') throw new ModelError('server', `The reply broke off (${reason}).`);
  if (reason === 'max_tokens' || reason === 'model_context_window_exceeded') return 'length';
  return reason === 'pause_turn' || reason === 'compaction' ? 'paused' : undefined;
}

function usageOf(usage: Wire): Reply['usage'] {
  // What the server spent on compacting is paid for, but left out of the totals.
  const parts = [usage, ...listOf(usage.iterations).filter((part) => part?.type === 'compaction')];
  const total = (field: string): number => parts.reduce((sum, part) => sum + (part[field] ?? 0), 0);
  const cachedTokens = total('cache_read_input_tokens');
  const cacheWriteTokens = total('cache_creation_input_tokens');
  return {
    inputTokens: total('input_tokens') + cachedTokens + cacheWriteTokens,
    outputTokens: total('output_tokens'),
    cachedTokens,
    cacheWriteTokens,
    reasoningTokens: usage.output_tokens_details?.thinking_tokens ?? 0,
  };
}
