import { useAgent } from 'agentchart/react';
import { History, Request } from './messages.tsx';

const SUGGESTIONS = ['What is the refund policy?', 'Show my orders', 'Refund order A1'];

export function Chat({ threadId }: { threadId: string }) {
  const chat = useAgent({ url: '/api', threadId });
  const { messages, text, state, status, pending, reason, error, send, cancel } = chat;

  function submit(form: FormData) {
    const message = String(form.get('message')).trim();
    if (message) void send(message);
  }

  return (
    <>
      <div className="scroller">
        <section role="log" aria-label="Conversation" aria-busy={status === 'running'}>
          <History messages={messages} />
          {text && <p className="assistant streaming">{text}</p>}
          {pending.map((request) => (
            <Request key={request.id} request={request} actions={chat} />
          ))}
          {error && <p role="alert">{error.message}</p>}
        </section>
      </div>
      <nav aria-label="Suggestions">
        {SUGGESTIONS.map((suggestion) => (
          <button type="button" key={suggestion} onClick={() => send(suggestion)}>
            {suggestion}
          </button>
        ))}
      </nav>
      <form action={submit}>
        <input name="message" aria-label="Message" placeholder="Ask about an order" autoComplete="off" />
        {status === 'running' && (
          <button type="button" onClick={() => cancel()}>
            Stop
          </button>
        )}
        <button type="submit" className="primary">
          Send
        </button>
      </form>
      <footer>
        <output>{reason ?? status}</output> · the machine is in <code>{state}</code>
      </footer>
    </>
  );
}
