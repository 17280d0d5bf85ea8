import type { AssistantMessage, CallResult, Json, JsonObject, UserMessage } from '../../machines/messages.ts';
import type { Reply, ToolSpec } from '../model.ts';
import type { Draft } from './draft.ts';
import type { ModelOptions, ToolChoice } from './options.ts';

/** JSON from a server, which may hold anything. A reader that trips over it fails the reply as unreadable. */
// biome-ignore lint/suspicious/noExplicitAny: servers bend every field of their published types
export type Wire = any;

/** The model that a protocol speaks to. */
export type Target = { id: string; url: URL; isHome: boolean; stream: boolean; options: ModelOptions };

/** A call under the id and the name that this provider accepts. */
export type WireCall = { id: string; name: string; args: JsonObject; result: CallResult };

/** An assistant's message, with its opaque state only if this very model made it. */
export type Turn = Pick<AssistantMessage, 'text'> & { calls: WireCall[]; state?: Wire };

/** Folds one reply into a draft. */
export type Reader = {
  /** Takes one event of a stream, and gives true after the last. */
  event(event: Wire): boolean;
  /** Takes a reply that came in one piece. */
  whole(body: Wire): void;
  /** Whether the server has said that the reply is over. */
  isComplete(): boolean;
  /** Throws if the reply's ending is a failure. */
  finish(): { stop?: Reply['stop']; state?: Json };
};

/** All that differs between the wire protocols. */
export type Protocol = {
  name: string;
  path: string;
  headers?: Record<string, string>;
  /** The field of the body that holds the history. */
  historyField: string;
  /** The call ids that the server takes from other providers, and whether one may appear twice in a history. */
  ids: { pattern: RegExp; unique: boolean };
  tool(spec: ToolSpec): object;
  /** The body's other fields, and any items that open the history. */
  head(request: { instructions?: string; choice?: ToolChoice }): { fields: object; opening?: object };
  user(message: UserMessage, afterResults: boolean): object[];
  assistant(turn: Turn): object[];
  reader(draft: Draft): Reader;
};

export const isBlank = (text: string): boolean => !/\S/.test(text);

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

export const listOf = (value: unknown): Wire[] => (Array.isArray(value) ? value : []);

/** A result's text, for a protocol that has no flag for failure. */
export function labelled({ status, text }: CallResult): string {
  return status === 'ok' || /^error\b/i.test(text) ? text : `Error: ${text}`;
}

/** The type and the base64 bytes in a `data:` URL. */
export function inlineImage(url: string): { mediaType: string; data: string } | undefined {
  const [prefix, mediaType = ''] = /^data:([^;,]+)[^,]*;base64,/.exec(url) ?? [];
  return prefix ? { mediaType, data: url.slice(prefix.length) } : undefined;
}
