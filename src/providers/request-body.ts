import type { Message } from '../../machines/messages.ts';
import type { ModelRequest, ToolSpec } from '../model.ts';
import type { ToolChoice } from './options.ts';
import { listOf, type Protocol, type Target } from './protocol.ts';
import { type ToolNames, toolNames } from './tool-names.ts';
import { offeredSchema } from './tool-schema.ts';
import { chooseTool, toTurn } from './turns.ts';

const encoder = new TextEncoder();
const CLOSING = encoder.encode(']}');

/** A history as UTF-8, with a comma before each item. It only grows, so a request under way can share its bytes. */
type Transcript = { messages: Message[]; bytes: Uint8Array; size: number; ids: Set<string> };

/** What was encoded for one list of tools. A transcript is filed under its last message. */
type Encoded = {
  names: ToolNames;
  tools: object[];
  transcripts: WeakMap<Message, Transcript>;
  head?: { instructions?: string; choice?: ToolChoice; bytes: Uint8Array; hasOpening: boolean };
};

export type RequestBody = { chunks: Uint8Array[]; names: ToolNames };

/** Makes request bodies for one model. Each step encodes only the messages that are new. */
export function bodyEncoder(
  protocol: Protocol,
  target: Target,
  origin: string,
): (request: ModelRequest) => RequestBody {
  const cache = new WeakMap<readonly ToolSpec[], Encoded>();

  function encodeTools(specs: readonly ToolSpec[]): Encoded {
    const names = toolNames(specs.map(({ name }) => name));
    const tools = specs.map(({ name, description, parameters }) =>
      protocol.tool({ name: names.toWire(name), description, parameters: offeredSchema(parameters) }),
    );
    const encoded: Encoded = { names, tools, transcripts: new WeakMap() };
    cache.set(specs, encoded);
    return encoded;
  }

  function encodeHead({ names, tools }: Encoded, instructions?: string, choice?: ToolChoice) {
    const wireChoice = typeof choice === 'object' ? { name: names.toWire(choice.name) } : choice;
    const { fields, opening } = protocol.head({ instructions, choice: wireChoice });
    // The provider's own tools, such as a web search, join the agent's.
    const { tools: hosted, [protocol.historyField]: _, ...extra } = target.options.providerOptions ?? {};
    const all = [...tools, ...listOf(hosted)];
    const { id: model, stream, options } = target;
    const body = { model, stream, temperature: options.temperature, ...fields, ...extra };
    const json = toJson({ ...body, tools: all.length > 0 ? all : undefined }).slice(0, -1);
    const bytes = encoder.encode(`${json},"${protocol.historyField}":[${opening ? toJson(opening) : ''}`);
    return { instructions, choice, bytes, hasOpening: Boolean(opening) };
  }

  function encodeHistory({ names, transcripts }: Encoded, messages: readonly Message[]): Transcript {
    const known = messages.findLast((message) => transcripts.has(message));
    let transcript = known && transcripts.get(known);
    if (!transcript || !startsWith(messages, transcript.messages)) {
      transcript = { messages: [], bytes: new Uint8Array(), size: 0, ids: new Set() };
    } else if (known) transcripts.delete(known);
    for (const message of messages.slice(transcript.messages.length)) {
      const before = transcript.messages.at(-1);
      const items =
        message.role === 'user'
          ? protocol.user(message, before?.role === 'assistant' && before.calls.length > 0)
          : protocol.assistant(toTurn(message, { origin, names, ids: protocol.ids }, transcript.ids));
      if (items.length > 0) append(transcript, `,${toJson(items).slice(1, -1)}`);
      transcript.messages.push(message);
    }
    const last = messages.at(-1);
    if (last) transcripts.set(last, transcript);
    return transcript;
  }

  return (request) => {
    const encoded = cache.get(request.tools) ?? encodeTools(request.tools);
    const choice = chooseTool(request, target.options.toolChoice);
    if (!encoded.head || encoded.head.instructions !== request.instructions || encoded.head.choice !== choice) {
      encoded.head = encodeHead(encoded, request.instructions, choice);
    }
    const { bytes, size } = encodeHistory(encoded, request.messages);
    const history = bytes.subarray(encoded.head.hasOpening ? 0 : 1, size);
    return { chunks: [encoded.head.bytes, history, CLOSING], names: encoded.names };
  };
}

function startsWith(messages: readonly Message[], start: readonly Message[]): boolean {
  for (let at = 0; at < start.length; at++) if (messages[at] !== start[at]) return false;
  return true;
}

function append(transcript: Transcript, json: string): void {
  const { read, written } = encoder.encodeInto(json, transcript.bytes.subarray(transcript.size));
  transcript.size += written;
  if (read === json.length) return;
  const rest = encoder.encode(json.slice(read));
  const grown = new Uint8Array((transcript.size + rest.length) * 2);
  grown.set(transcript.bytes.subarray(0, transcript.size));
  grown.set(rest, transcript.size);
  transcript.bytes = grown;
  transcript.size += rest.length;
}

/** Servers refuse half of a surrogate pair, which reasoning state and tools' descriptions may hold. */
function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes('\\ud')) return json;
  return JSON.stringify(value, (_key, inner) => (typeof inner === 'string' ? inner.toWellFormed() : inner));
}
