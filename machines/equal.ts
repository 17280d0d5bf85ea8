import type { Json } from './messages.ts';

/** Whether two JSON values are equal, whatever the order of their keys. */
export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b || Array.isArray(a) !== Array.isArray(b)) return false;
  const entries = Object.entries(a);
  const other = b as Record<string, Json>;
  return entries.length === Object.keys(b).length && entries.every(([key, value]) => sameJson(value, other[key]));
}
