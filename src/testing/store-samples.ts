// What the rules of the store contract are written with.
import { FORMAT } from '../replay.ts';
import type { Append, Entry, Store } from '../store.ts';

export type Rules = Record<string, (store: Store) => Promise<void>>;

// Not imported, so that the rest of `agentchart/testing` still loads in a browser.
export const equal = (actual: unknown, expected: unknown): void =>
  process.getBuiltinModule('node:assert').deepStrictEqual(actual, expected);
export const ok = (claim: boolean, message: string): void => process.getBuiltinModule('node:assert').ok(claim, message);

export const LONG_MS = 600_000;

/** Names that a careless collation, pattern or query would confuse or refuse. */
export const NAMES = [
  ...['a', 'A', 'a ', 'a%', 'a_', 'a/b', '../a', '1', '01', '1.0', 'null', '__proto__', `'"; --\\`],
  ...['\u00e9', 'e\u0301', 'e', '订单', '😀', '😁', `${'n'.repeat(199)}1`, `${'n'.repeat(199)}2`],
];

/** Text that JSON can hold and some databases cannot. */
export const AWKWARD = 'NUL \0, lone \ud800 and \udc00, 退款, 😀, \r\n\u2028, \\u0000, \ufeff';

export const entry = (text: string): Entry => ({
  format: FORMAT,
  facts: [{ type: 'note.added', text }],
  at: [1_800_000_000_000],
});

type Driver = NonNullable<Append['driver']>;

export const driver = (changes?: Partial<Driver>): Driver => ({
  holder: 'first',
  leaseMs: 0,
  status: 'running',
  owner: null,
  ...changes,
});

/** Appends as a driver, unless `changes` says otherwise. */
export const add = (store: Store, id: string, position: number, changes?: Partial<Append>): Promise<string> =>
  store.append(id, { position, entry: entry(`${position}`), driver: driver(), ...changes });

export const entriesOf = async (store: Store, id: string, from = 0): Promise<Entry[] | undefined> =>
  (await store.read(id, from))?.entries;

/** Starts eight attempts at once, and gives their outcomes. */
export const race = (attempt: (racer: number) => Promise<string>): Promise<string[]> =>
  Promise.all(Array.from({ length: 8 }, (_, racer) => attempt(racer)));

export const oneWinner = (losers: string): string[] => [...Array(7).fill(losers), 'stored'];
