import type { Call, Message, Pending } from 'agentchart';
import type { ChatActions } from 'agentchart/react';
import { memo } from 'react';

function ToolCall({ call: { name, args, result } }: { call: Call }) {
  return (
    <details>
      <summary>
        <code>{name}</code> {Object.values(args).join(', ')} {result.status === 'ok' && '✓'}
      </summary>
      <pre>{result.text}</pre>
    </details>
  );
}

const Turn = memo(function Turn({ message }: { message: Message }) {
  if (message.role === 'user') {
    return !message.note && typeof message.content === 'string' && <p className="user">{message.content}</p>;
  }
  return (
    <>
      {message.text && <p className="assistant">{message.text}</p>}
      {message.calls.map((call) => (
        <ToolCall key={call.ref} call={call} />
      ))}
    </>
  );
});

// `messages` keeps its identity while a reply streams, so with `memo` a token renders none of this.
export const History = memo(function History({ messages }: { messages: readonly Message[] }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: a history grows only at its end
  return messages.map((message, at) => <Turn key={at} message={message} />);
});

export function Request({ request: { id, kind, tool, args }, actions }: { request: Pending; actions: ChatActions }) {
  const isUnknown = kind === 'unknown';
  const yes = () => (isUnknown ? actions.resolve(id, { result: 'Confirmed by staff.' }) : actions.approve(id));
  const no = () => (isUnknown ? actions.resolve(id, { error: 'It did not happen.' }) : actions.deny(id));
  return (
    <fieldset>
      <legend>{isUnknown ? `Did this ${tool} happen?` : `Allow this ${tool}?`}</legend>
      <pre>{JSON.stringify(args, null, 2)}</pre>
      <button type="button" className="primary" onClick={yes}>
        {isUnknown ? 'Yes' : 'Approve'}
      </button>
      <button type="button" onClick={no}>
        {isUnknown ? 'No' : 'Deny'}
      </button>
    </fieldset>
  );
}
