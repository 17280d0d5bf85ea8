// When the history must shrink, and how far.
import type { Context } from './events.ts';
import type { Compaction } from './thread.ts';
import { tokensOf } from './tokens.ts';
import { SHARE, viewOf } from './view.ts';

/** Shares of the room: where compaction starts, and what dropping results must reach to spare a summary. */
const [NEARLY_FULL, ROOMY] = [0.8, 0.5];
/** After a provider says that the window is full, this share of what was sent is taken for the room. */
const AFTER_REFUSAL = 0.7;

/** The tokens that the history may take, or Infinity while that is not known. */
export function roomOf({ settings, model, overhead, learntRoom }: Context): number {
  const window = settings.windows[model] ?? Infinity;
  return Math.min(Math.max(window - (overhead ?? settings.overhead), window / 4), learntRoom ?? Infinity);
}

export const roomAfterRefusal = (context: Context): number =>
  Math.floor(AFTER_REFUSAL * Math.min(tokensOf(viewOf(context)), roomOf(context)));

/** The next compaction, if anything can be dropped. Where `summarised` has moved, its summary is yet to be written. */
export function planOf(context: Context, room: number): Compaction | undefined {
  const { messages, compaction } = context;
  const { summarised = 0, summary = '' } = compaction ?? {};
  let trimmed = Math.max(messages.length - 1, summarised);
  let recent = tokensOf(messages.slice(trimmed));
  for (; trimmed > (compaction?.trimmed ?? 0); trimmed--) {
    recent += tokensOf(messages.slice(trimmed - 1, trimmed));
    if (recent > room * SHARE.recent) break;
  }
  const dropping: Compaction = { summarised, trimmed, length: messages.length, summary, room };
  const size = tokensOf(viewOf({ messages, compaction: dropping }));
  const old = messages.slice(summarised, trimmed);
  const isWorthSummary = old.some(({ role }) => role === 'assistant') && tokensOf(old) > room * SHARE.summary;
  if (size > room * ROOMY && isWorthSummary) return { ...dropping, summarised: trimmed };
  return size < tokensOf(viewOf(context)) ? dropping : undefined;
}

export function isNearlyFull(context: Context): boolean {
  const room = roomOf(context);
  if (room === Infinity || context.step) return false;
  return tokensOf(viewOf(context)) > room * NEARLY_FULL && planOf(context, room) !== undefined;
}
