// What the inspector's server and its page say to each other.
import type { Resolution, Settings } from '../../machines/events.ts';
import type { Fact } from '../../machines/facts.ts';
import type { Json, JsonObject } from '../../machines/messages.ts';
import type { ToolSpec } from '../model.ts';
import type { ThreadSummary } from '../thread-state.ts';
import type { Edge } from './edges.ts';

/** The agent as it is now, which may differ from the one that ran a stored thread. */
export type About = {
  edges: Edge[];
  settings: Settings;
  models: string[];
  instructions?: string;
  tools: ToolSpec[];
  /** A line to show the viewer, such as that the model is scripted. */
  notice?: string;
  readOnly?: boolean;
};

/**
 * One thing that happened in a thread, at `at` milliseconds since 1970. Facts come from the journal. The rest is there
 * only for runs that the server watched, and can arrive a moment before the facts that it follows, so it says how long
 * the history was at the time: `messages`.
 */
export type Item = { at: number } & (
  | { type: 'fact'; fact: Fact }
  /** `edge` is an index into `About.edges`, and `state` is where it led. */
  | { type: 'transition'; messages: number; edge: number; state: string }
  /** `instructions` and `tools` are left out while they are those of the last request. */
  | { type: 'request'; messages: number; model: string; instructions?: string; tools?: ToolSpec[]; toolChoice?: 'none' }
  /** The request, or the call `ref`, waits at a throttle. */
  | { type: 'queued'; messages: number; ref?: string }
  | { type: 'text' | 'reasoning'; messages: number; text: string }
);

export type PlainBreakpoint = { state: string } | { tool: string };

export type Debugging = {
  isPaused: boolean;
  stop?: { threadId: string; state: string; call?: { ref: string; tool: string } };
  breakpoints: PlainBreakpoint[];
};

/** `GET /api/updates?thread=ID` streams these as the data of server-sent events, from the thread's first item on. */
export type Update =
  | { type: 'about'; about: About }
  | { type: 'threads'; threads: ThreadSummary[] }
  | { type: 'debugging'; debugging: Debugging }
  /** `from` is the index of the first, of `total` so far. At 0 they replace what the page has. */
  | { type: 'items'; from: number; total: number; items: Item[] }
  /** The last steps of a long thread, to show until all its items have come. */
  | { type: 'preview'; items: Item[] }
  /** A command failed or changed nothing. */
  | { type: 'problem'; message: string };

/** `POST /api/command` takes one, and answers at once with `{ thread }`, or with status 400 and `{ message }`. */
export type Command =
  | { type: 'pause' | 'step' | 'continue' }
  | { type: 'breakpoints'; breakpoints: PlainBreakpoint[] }
  /** With no thread it starts one. */
  | { type: 'send'; thread?: string; text: string }
  | { type: 'resume' | 'cancel'; thread: string }
  | { type: 'approve'; thread: string; id: string; args?: JsonObject; value?: Json }
  | { type: 'deny'; thread: string; id: string; reason?: string }
  | { type: 'resolve'; thread: string; id: string; resolution: Resolution }
  /** Keeps `at` messages and runs on. `edit` replaces the text of the last of them, or the result of its call `ref`. */
  | { type: 'fork'; thread: string; at: number; edit?: { text: string; ref?: string } };

/** `GET /api/export?thread=ID` gives the page with this as the JSON in `<script id="saved" type="application/json">`. */
export type Saved = { about: About; thread: string; items: Item[] };
