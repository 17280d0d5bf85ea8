import type { LanguageModelV4Prompt } from '@ai-sdk/provider';
import type { Content } from '../../machines/messages.ts';
import type { ModelRequest } from '../model.ts';
import { weave } from './layout.ts';
import { inlineImage, isBlank, labelled, type Turn, type Wire, type WireCall } from './protocol.ts';
import type { ToolNames } from './tool-names.ts';
import { toTurn } from './turns.ts';

type Version = 'v3' | 'v4';
type Recipient = { origin: string; names: ToolNames; version: Version };

/** The provider may be any, so another's ids must pass the strictest rule. */
const IDS = { pattern: /^[a-zA-Z0-9]{9}$/, unique: true };

/** A request's instructions and history, as the AI SDK's providers take them. */
export function promptOf({ instructions = '', messages }: ModelRequest, recipient: Recipient): LanguageModelV4Prompt {
  const used = new Set<string>();
  const history = messages.flatMap((message) =>
    message.role === 'user'
      ? user(message.content, recipient.version)
      : assistant(toTurn(message, { ...recipient, ids: IDS }, used), recipient.version),
  );
  return isBlank(instructions) ? history : [{ role: 'system', content: instructions }, ...history];
}

function user(content: Content, version: Version): Wire {
  const said = parts(content, version);
  return { role: 'user', content: said.length > 0 ? said : parts('(empty)', version) };
}

/** Some providers refuse blank text. */
function parts(content: Content, version: Version): object[] {
  if (typeof content === 'string') return isBlank(content) ? [] : [{ type: 'text', text: content }];
  return content.flatMap((part) => (part.type === 'text' ? parts(part.text, version) : image(part.url, version)));
}

function image(url: string, version: Version): object {
  const { mediaType = 'image/*', data = new URL(url) } = inlineImage(url) ?? {};
  const tagged = typeof data === 'string' ? { type: 'data', data } : { type: 'url', url: data };
  return { type: 'file', mediaType, data: version === 'v3' ? data : tagged };
}

function assistant(turn: Turn, version: Version): Wire[] {
  const content = weave(turn, {
    text: (text, providerOptions) => (isBlank(text) ? undefined : { type: 'text', text, providerOptions }),
    call: (call, providerOptions) => ({ type: 'tool-call', ...named(call), input: call.args, providerOptions }),
    isReasoning: ({ type }) => type === 'reasoning',
  });
  // Inside a result, many providers would send an image as base64 text. All of them take one from a user.
  const images = turn.calls.flatMap(({ id, result: { images = [] } }) =>
    images.length > 0 ? parts([{ type: 'text', text: `Images in the result of call ${id}:` }, ...images], version) : [],
  );
  const messages = [
    { role: 'assistant', content },
    { role: 'tool', content: turn.calls.map(result) },
    { role: 'user', content: images },
  ];
  return messages.filter((message) => message.content.length > 0);
}

const named = ({ id, name }: WireCall): object => ({ toolCallId: id, toolName: name });

function result(call: WireCall): object {
  const type = call.result.status === 'ok' ? 'text' : 'error-text';
  return { type: 'tool-result', ...named(call), output: { type, value: labelled(call.result) } };
}
