import type { JsonObject, Message, Opaque, Usage } from '../machines/messages.ts';
import type { Traffic } from './traffic.ts';

export type ToolSpec = { name: string; description: string; parameters: JsonObject };

/** Unchanged messages and an unchanged list of tools keep their identity, so their encoding can be cached. */
export type ModelRequest = {
  instructions?: string;
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** Set for a reply that must call no tool. It overrides the model's own setting. */
  toolChoice?: 'none';
};

/** A call as the model made it. `args` is an object or raw JSON text; the agent checks it and mends the id. */
export type ReplyCall = { id?: string; name: string; args?: unknown };

export type Reply = {
  text?: string;
  reasoning?: string;
  calls?: ReplyCall[];
  /** `length`: the output limit cut the reply off. `paused`: the provider wants the reply sent back to go on. */
  stop?: 'length' | 'paused';
  usage?: Partial<Omit<Usage, 'cost'>>;
  opaque?: Opaque;
};

/** What a model reports while it replies. It may use none of these; text that was not streamed is passed on whole. */
export type ReplyHooks = {
  signal: AbortSignal;
  onText(delta: string): void;
  onReasoning(delta: string): void;
  /** The reply's next call is complete, so a read can start. Calls are reported in order, with none left out. */
  onCall(call: ReplyCall): void;
  /** Bytes arrived, which puts off the idle timeout. */
  onActivity(): void;
};

/** Prices for a million tokens. Cached input and cache writes cost the same as input unless given. */
export type Prices = { input: number; output: number; cachedInput?: number; cacheWrite?: number };

/** A model makes one attempt at one reply. Retries, fallback and timeouts belong to the chart. */
export type Model = Traffic & {
  provider: string;
  id: string;
  prices?: Prices;
  /** The tokens that a request may have. With it, a long history is compacted before the provider refuses it. */
  contextWindow?: number;
  /** Throws `ModelError` for a failure that it understands. Any other error is not retried. */
  reply(request: ModelRequest, hooks: ReplyHooks): Promise<Reply>;
};

const RETRYABLE = {
  auth: false,
  quota: false,
  badRequest: false,
  contextFull: false,
  refused: false,
  truncated: false,
  tooLarge: false,
  circuitOpen: false,
  rateLimit: true,
  server: true,
  network: true,
  idle: true,
  badReply: true,
};

export type ModelErrorCode = keyof typeof RETRYABLE;

/** A failed request. Its code says whether asking again can help, unless `retryable` does. */
export class ModelError extends Error {
  override name = 'ModelError';
  code: ModelErrorCode;
  retryable: boolean;
  retryAfterMs?: number;
  /** Tokens that the failed reply still used. */
  usage?: Reply['usage'];

  constructor(
    code: ModelErrorCode,
    message: string,
    options: { retryable?: boolean; retryAfterMs?: number; usage?: Reply['usage'] } = {},
  ) {
    super(message);
    this.code = code;
    this.retryable = options.retryable ?? RETRYABLE[code];
    this.retryAfterMs = options.retryAfterMs;
    this.usage = options.usage;
  }
}
