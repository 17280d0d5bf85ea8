import { ModelError, type Reply } from '../model.ts';
import type { Draft, DraftCall } from './draft.ts';
import { failure, filtered, isError, refusal } from './failures.ts';
import type { Layout } from './layout.ts';
import { listOf, type Reader, textOf, type Wire } from './protocol.ts';

/** One output item, and the text or reasoning of it that has been passed on. */
type Slot = { item: Wire; said: string; call?: DraftCall };

const ADDED = 'response.output_item.added';
const CLOSING = /^response\.(completed|incomplete|failed|cancelled|done)$/;

/** Reads a Responses reply. An item may arrive as deltas, when it is done, in the closing event, or in all three. */
export function responsesReader(draft: Draft, isStored: boolean): Reader {
  let slots: Slot[] = [];
  const byKey = new Map<unknown, Slot>();
  /** The items that were added and are not yet done, by id. */
  const open = new Map<unknown, Slot>();
  let closing: Wire;
  let refused = '';
  let latest: { index: unknown; id: unknown; slot: Slot } | undefined;

  function addSlot(type: string): Slot {
    const slot = { item: { type }, said: '', call: type === 'function_call' ? draft.addCall() : undefined };
    slots.push(slot);
    return slot;
  }

  function slotOf(event: Wire, type: string): Slot {
    const { output_index: index, item } = event;
    const id = event.item_id ?? item?.id;
    // Deltas come in long runs for one item.
    if (!item && latest?.slot.item.type === type && latest.id === id && latest.index === index) return latest.slot;
    // Servers reuse an index or change an id, but not both.
    const [exact, loose] = [`${index} ${id ?? item?.call_id}`, index ?? id];
    const known = loose === undefined ? slots.at(-1) : (byKey.get(exact) ?? open.get(id) ?? byKey.get(loose));
    const slot = known?.item.type === type && !startsAnother(event, known) ? known : addSlot(type);
    byKey.set(exact, slot).set(loose, slot);
    if (event.type === ADDED && id) open.set(id, slot);
    else if (item) open.delete(id);
    latest = { index, id, slot };
    return slot;
  }

  /** Whether an event is about a new item, though in a known one's place. A wrong answer repeats or loses a call. */
  function startsAnother({ type, item }: Wire, known: Slot): boolean {
    const { call } = known;
    if (type === ADDED) return !call || call.id !== item.call_id || (call.args !== '' && call.args !== item.arguments);
    return Boolean(call?.id && item?.call_id && call.id !== item.call_id && open.get(item.id) !== known);
  }

  function say(slot: Slot, delta: string): void {
    slot.said += delta;
    if (slot.item.type === 'message') draft.addText(delta);
    else draft.addReasoning(delta);
  }

  function setArgs(call: DraftCall | undefined, value: unknown): void {
    if (call && value) draft.setArgs(call, value);
  }

  function readItem(slot: Slot, item: Wire, isDone: boolean): void {
    for (const [key, value] of Object.entries(item)) if (value != null && value !== '') slot.item[key] = value;
    if (slot.call) {
      slot.call.id ||= textOf(item.call_id);
      slot.call.name ||= textOf(item.name);
    }
    if (!isDone) return;
    setArgs(slot.call, item.arguments);
    const parts = [...listOf(item.summary), ...listOf(item.content)];
    refused = parts.map((part) => textOf(part.refusal)).join('') || refused;
    if (item.type !== 'message' && item.type !== 'reasoning') return;
    const text = textOf(item.content) || parts.map((part) => textOf(part.text)).join('');
    if (text.startsWith(slot.said)) say(slot, text.slice(slot.said.length));
  }

  function close(response: Wire): void {
    closing = response;
    if (response.usage) draft.usage = usageOf(response.usage);
    const unlisted = new Set(slots);
    const listed = listOf(response.output).map((item) => {
      const find = (fits: (slot: Slot) => boolean) =>
        unlisted.values().find((slot) => slot.item.type === item.type && fits(slot));
      const slot =
        (item.call_id && find(({ call }) => call?.id === item.call_id)) ||
        (item.id && find((slot) => slot.item.id === item.id)) ||
        // Some proxies give an item a new id in each event, so the next one that may be it will do.
        find(({ call }) => !call?.id || (call.name === item.name && call.args === item.arguments)) ||
        addSlot(item.type);
      unlisted.delete(slot);
      readItem(slot, item, true);
      return slot;
    });
    if (unlisted.size === 0) slots = listed;
  }

  function event(event: Wire): boolean {
    switch (event.type) {
      case 'response.output_text.delta':
        say(slotOf(event, 'message'), textOf(event.delta));
        break;
      case 'response.reasoning_text.delta':
      case 'response.reasoning_summary_text.delta':
        say(slotOf(event, 'reasoning'), textOf(event.delta));
        break;
      case 'response.refusal.delta':
        refused += textOf(event.delta);
        break;
      case 'response.function_call_arguments.delta':
        draft.addArgs(slotOf(event, 'function_call').call as DraftCall, event.delta);
        break;
      case 'response.function_call_arguments.done':
        setArgs(slotOf(event, 'function_call').call, event.arguments);
        break;
      case ADDED:
      case 'response.output_item.done':
        readItem(slotOf(event, event.item.type), event.item, event.type !== ADDED);
        break;
      default:
        if (CLOSING.test(event.type)) close({ status: event.type.slice('response.'.length), ...event.response });
    }
    return closing !== undefined;
  }

  function layout(): Layout {
    // Reasoning that is neither stored nor carried in its item cannot be sent back.
    const isEmpty = ({ item }: Slot) => !item.encrypted_content && !item.content?.length;
    const kept = slots.filter((slot) => isStored || slot.item.type !== 'reasoning' || !isEmpty(slot));
    // An id ties an item to the reasoning before it, and is refused without that.
    const hasIds = kept.length === slots.length && kept.some(({ item }) => item.type === 'reasoning');
    return kept.map(({ item, said, call }) => {
      const fields = { ...(hasIds && item.id && { id: item.id }), ...(item.phase && { phase: item.phase }) };
      if (call) return { call: true, fields };
      return item.type === 'message' ? { chars: said.length, fields } : { item };
    });
  }

  return {
    event,
    whole: (body) => void ((body.output || body.status) && close(body)),
    isComplete: () => closing !== undefined,
    finish() {
      const stop = stopOf(closing);
      if (refused) throw refusal(refused);
      // Arguments that came with the opening of their item, and never again.
      for (const { call, item } of slots) if (!call?.args) setArgs(call, item.arguments);
      const isPlain = slots.every(({ item, call }) => call || (item.type === 'message' && !item.phase));
      return { stop, state: isPlain ? undefined : { layout: layout() } };
    },
  };
}

function stopOf({ status, error, incomplete_details: details }: Wire): Reply['stop'] {
  if (isError({ error })) throw failure({ error });
  if (details?.reason === 'content_filter') throw filtered();
  if (status === 'incomplete') return 'length';
  if (/^(failed|cancelled|queued|in_progress)$/.test(status)) {
    throw new ModelError('server', `The response ended with the status "${status}".`);
  }
  return undefined;
}

function usageOf(usage: Wire): Reply['usage'] {
  return {
    inputTokens: usage.input_tokens ?? 0,
    outputTokens: usage.output_tokens ?? 0,
    cachedTokens: usage.input_tokens_details?.cached_tokens ?? 0,
    cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens ?? 0,
    reasoningTokens: usage.output_tokens_details?.reasoning_tokens ?? 0,
  };
}
