export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** An image by address. A `data:` URL carries the bytes themselves. */
export type Image = { type: 'image'; url: string };

/** What a user says: text, or text and images. */
export type Content = string | ({ type: 'text'; text: string } | Image)[];

/** What the model is told about a call. Only `ok` means that it succeeded. */
export type CallResult = {
  status: 'ok' | 'error' | 'invalid' | 'denied' | 'skipped' | 'duplicate' | 'unknown';
  text: string;
  images?: Image[];
};

/** A call holds its own result, so a history with an unanswered call cannot be written down. */
export type Call = {
  /** The provider's id: never empty, unique in its reply, but perhaps reused by other replies. */
  id: string;
  /** Our id, which is never reused. */
  ref: string;
  name: string;
  /** Empty when the model's arguments could not be read. */
  args: JsonObject;
  result: CallResult;
  approval?: Approval;
  /** It was run, and is no read. */
  wrote?: true;
};

/** Who approved a call, and when, in milliseconds since 1970. */
export type Approval = { by?: string; at?: number };

export type UserMessage = {
  role: 'user';
  content: Content;
  /** Set when the agent wrote this to the model, as with a warning. */
  note?: true;
};

/** State that only its provider understands, such as signed reasoning. Other providers ignore it. */
export type Opaque = { from: string; data: Json };

export type AssistantMessage = { role: 'assistant'; text: string; calls: Call[]; reasoning?: string; opaque?: Opaque };

/** Plain JSON, the same for every provider. A message is never changed in place. */
export type Message = UserMessage | AssistantMessage;

/** `inputTokens` includes cached tokens, and `outputTokens` includes reasoning tokens. */
export type Usage = {
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  cacheWriteTokens: number;
  reasoningTokens: number;
  /** In the unit of the prices given, and 0 without them. */
  cost: number;
};
