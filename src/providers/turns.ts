import type { AssistantMessage } from '../../machines/messages.ts';
import type { ModelRequest } from '../model.ts';
import type { ToolChoice } from './options.ts';
import type { Protocol, Turn } from './protocol.ts';
import type { ToolNames } from './tool-names.ts';

type Recipient = { origin: string; names: ToolNames; ids: Protocol['ids'] };

/** A message under the names and ids that its recipient takes. `used` gathers the ids of one history. */
export function toTurn(
  { text, calls, opaque }: AssistantMessage,
  { origin, names, ids }: Recipient,
  used: Set<string>,
): Turn {
  const state = opaque?.from === origin ? opaque.data : undefined;
  const wireCalls = calls.map(({ id, name, args, result }) => {
    // A server takes back the ids that it gave, whatever they look like.
    const fits = (state !== undefined || ids.pattern.test(id)) && !(ids.unique && used.has(id));
    const wireId = fits ? id : freshId(used, (taken) => calls.some((call) => call.id === taken));
    if (ids.unique || !fits) used.add(wireId);
    return { id: wireId, name: names.toWire(name), args, result };
  });
  return { text, calls: wireCalls, state };
}

/** The choice of tool for the next turn. */
export function chooseTool(
  { tools, messages, toolChoice }: ModelRequest,
  setting?: ToolChoice,
): ToolChoice | undefined {
  if (tools.length === 0) return undefined;
  const choice = toolChoice ?? setting;
  if (choice === undefined || choice === 'none' || choice === 'auto') return choice;
  // A model that had to call a tool in every reply could never answer.
  const last = messages.findLast((message) => (message.role === 'user' ? !message.note : message.calls.length > 0));
  return last?.role === 'assistant' ? 'auto' : choice;
}

/** Nine letters and digits, which is the strictest rule of any server. */
function freshId(used: ReadonlySet<string>, isTaken: (id: string) => boolean): string {
  for (let n = used.size; ; n++) {
    const id = `call${n.toString(36).padStart(5, '0')}`;
    if (!used.has(id) && !isTaken(id)) return id;
  }
}
