// Requests as recordings compare them. They share their beginnings, so they are kept as a tree.
import type { Json, Message } from '../../machines/messages.ts';
import type { ModelRequest } from '../model.ts';

/** A request so far. `line` is the line of the file that ends here. */
export type Branch<Leaf> = { next: Map<string, Branch<Leaf>>; line?: number; leaves: Leaf[] };

export const newBranch = <Leaf>(): Branch<Leaf> => ({ next: new Map(), leaves: [] });

export function grow<Leaf>(from: Branch<Leaf>, parts: string[]): Branch<Leaf> {
  return parts.reduce((branch, part) => {
    const next = branch.next.get(part) ?? newBranch();
    branch.next.set(part, next);
    return next;
  }, from);
}

/** The branches that the parts pass through, from the root, for as long as the tree has them. */
export function follow<Leaf>(root: Branch<Leaf>, parts: string[]): Branch<Leaf>[] {
  const passed = [root];
  for (const part of parts) {
    const next = passed.at(-1)?.next.get(part);
    if (!next) break;
    passed.push(next);
  }
  return passed;
}

const encoded = new WeakMap<Message, string>();

/** Leaves out what differs between two equal runs: ids, and who approved a call when. */
function steady(message: Message): unknown {
  if (message.role === 'user') return { user: message.content };
  const calls = message.calls.map(({ name, args, ref, result }) => ({
    name,
    args,
    // A tool with no business key gets the ref as its key, and may repeat it.
    result: { ...result, text: result.text.replaceAll(ref, '(key)') },
  }));
  return { assistant: message.text, calls };
}

function encode(message: Message): string {
  const text = encoded.get(message) ?? JSON.stringify(steady(message));
  encoded.set(message, text);
  return text;
}

const FIRST_MESSAGE = 2;

/** A request as JSON texts: its instructions, its tools, each message, and any choice of tool. */
export const partsOf = ({ instructions = '', tools, messages, toolChoice }: ModelRequest): string[] => [
  JSON.stringify({ instructions }),
  JSON.stringify({ tools: Object.fromEntries(tools.map(({ name, ...spec }) => [name, spec])) }),
  ...messages.map(encode),
  ...(toolChoice ? [JSON.stringify({ toolChoice })] : []),
];

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

const isContainer = (value: unknown): value is Record<string, Json> => typeof value === 'object' && value !== null;

function describe(path: string, before: Json | undefined, now: Json | undefined): string {
  const [was, is] = [JSON.stringify(before) ?? '(nothing)', JSON.stringify(now) ?? '(nothing)'];
  if (isContainer(before) && isContainer(now)) {
    const key = Object.keys({ ...before, ...now }).find((at) => JSON.stringify(before[at]) !== JSON.stringify(now[at]));
    if (key) return describe(Array.isArray(now) ? `${path}[${key}]` : `${path}.${key}`, before[key], now[key]);
  }
  const from = Math.max(sharedLength(was, is) - 40, 0);
  const excerpt = (text: string): string =>
    `${from > 0 ? '…' : ''}${text.slice(from, from + 120)}${text.length > from + 120 ? '…' : ''}`.toWellFormed();
  return `${path} differs.\n  recorded: ${excerpt(was)}\n  now:      ${excerpt(is)}`;
}

/** Where a request leaves the recorded request that is most like it. */
export function differenceOf<Leaf>(root: Branch<Leaf>, parts: string[]): string {
  const passed = follow(root, parts);
  const at = passed.length - 1;
  const part = parts[at];
  const likeness = (other: string): number => sharedLength(other, part ?? '');
  const [closest] = [...(passed[at]?.next.keys() ?? [])].sort((a, b) => likeness(b) - likeness(a));
  const path = at < FIRST_MESSAGE ? 'request' : `request.messages[${at - FIRST_MESSAGE}]`;
  return describe(path, closest && JSON.parse(closest), part && JSON.parse(part));
}
