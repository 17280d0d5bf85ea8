// Node runs TypeScript without checking it, so a misspelt `approval` or `store` would otherwise pass for none.

type Kind = 'text' | 'a number' | 'a boolean' | 'a function' | 'an object' | 'a list';

/** What each option may be. An empty list leaves the value to a check of its own. */
export type Kinds<Options> = Record<keyof Options, Kind[]>;

function kindOf(value: unknown): string {
  if (value == null) return String(value);
  if (Array.isArray(value)) return 'a list';
  if (value instanceof Promise) return 'a promise. Await it';
  return { string: 'text', object: 'an object' }[typeof value as string] ?? `a ${typeof value}`;
}

/** Refuses an option that `owner` does not have, or that is of the wrong kind. It never shows a value, which may be a key. */
export function checkOptions(owner: string, given: unknown, kinds: Record<string, Kind[]>): void {
  const names = (): string => Object.keys(kinds).join(', ');
  if (kindOf(given) !== 'an object') throw new TypeError(`${owner} takes { ${names()} }, not ${kindOf(given)}.`);
  for (const [name, value] of Object.entries(given as object)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(kinds, name)) throw new TypeError(`${owner} has no option "${name}". Choose from: ${names()}.`);
    const allowed = kinds[name] as string[];
    if (allowed.length === 0 || allowed.includes(kindOf(value))) continue;
    throw new TypeError(`${owner} takes ${allowed.join(' or ')} as "${name}", not ${kindOf(value)}.`);
  }
}
