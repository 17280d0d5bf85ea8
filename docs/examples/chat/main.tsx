import { StrictMode, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { Chat } from './chat.tsx';

// The page remembers only the thread's id. The conversation is on the server.
function newThread(): string {
  const id = crypto.randomUUID();
  sessionStorage.setItem('thread', id);
  return id;
}

function App() {
  const [threadId, setThreadId] = useState(() => sessionStorage.getItem('thread') ?? newThread());
  return (
    <main>
      <header>
        <div>
          <h1>Shop support</h1>
          <p>A scripted model and fixed demo data. You are both the customer and the staff.</p>
        </div>
        <button type="button" onClick={() => setThreadId(newThread())}>
          New chat
        </button>
      </header>
      <Chat threadId={threadId} />
    </main>
  );
}

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
