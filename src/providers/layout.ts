import type { Turn, Wire, WireCall } from './protocol.ts';

/**
 * The order of a reply's parts, which signed reasoning must keep. Text and calls live in the message, so only their
 * places are marked, with any fields of theirs that the provider wants back.
 */
export type Layout = ({ chars: number; fields?: Wire } | { call: true; fields?: Wire } | { item: Wire })[];

type Encoders = {
  text(text: string, fields?: Wire): object | undefined;
  call(call: WireCall, fields?: Wire): object;
  isReasoning(item: Wire): boolean;
};

/** Puts a turn's text and calls back in their places among the provider's own items. */
export function weave({ text, calls, state }: Turn, encode: Encoders): Wire[] {
  const kept: Layout = state?.layout ?? [];
  const layout: Layout = kept.some((part) => 'chars' in part) ? kept : withText(kept);
  const lastText = layout.findLast((part) => 'chars' in part);
  const waiting = calls.values();
  let at = 0;
  const items = layout.map((part) => {
    if ('item' in part) return part.item;
    if ('call' in part) {
      const call = waiting.next().value;
      return call && encode.call(call, part.fields);
    }
    const from = at;
    at = part === lastText ? text.length : at + part.chars;
    return encode.text(text.slice(from, at), part.fields);
  });
  const woven = [...items, ...waiting.map((call) => encode.call(call))].filter(Boolean);
  // Reasoning that led to nothing is refused.
  while (woven.length > 0 && encode.isReasoning(woven.at(-1))) woven.pop();
  return woven;
}

function withText(layout: Layout): Layout {
  const firstCall = layout.findIndex((part) => 'call' in part);
  return layout.toSpliced(firstCall < 0 ? layout.length : firstCall, 0, { chars: 0 });
}
