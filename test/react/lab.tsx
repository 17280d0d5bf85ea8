// A page for the tests to drive. Its scripted model and its tool move only when a test lets them.
import { useActor } from '@xstate/react';
import { Activity, memo, StrictMode } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { createAgent, memory, pendingOf, tool } from '../../src/index.ts';
import { useAgent } from '../../src/react/index.ts';
import { createHandler } from '../../src/server/index.ts';
import { scriptedModel } from '../../src/testing/scripted-model.ts';

const saved = (name) => JSON.parse(sessionStorage.getItem(name) ?? '[]');
const save = (name, item) => sessionStorage.setItem(name, JSON.stringify([...saved(name), item]));

/** A store that outlives a reload. */
function lastingStore() {
  const store = memory();
  for (const [id, append] of saved('appends')) {
    // As if the reload had taken as long as a lease.
    store.append(id, { ...append, driver: append.driver && { ...append.driver, leaseMs: 0 } });
  }
  async function append(id, given) {
    const outcome = await store.append(id, given);
    if (outcome === 'stored') save('appends', [id, given]);
    return outcome;
  }
  return { ...store, inMemory: false, append };
}

const lab = { renders: 0, payments: () => saved('payments') };

const options = {
  model: scriptedModel(({ messages }, { onText }) => {
    const last = messages.at(-1);
    if (last.content === 'Pay') return { calls: [{ name: 'pay', args: {} }] };
    if (last.role === 'assistant') return { text: `Payment: ${last.calls[0].result.status}` };
    // It ignores its signal, so a dropped reply can still talk.
    return new Promise((resolve) => {
      let text = '';
      const say = (delta) => {
        text += delta;
        onText(delta);
      };
      lab.replies.push({ say, end: () => resolve({ text }) });
    });
  }),
  tools: {
    pay: tool({
      description: 'Pays.',
      input: { type: 'object' },
      approval: true,
      run(_args, { context }) {
        save('payments', context ?? null);
        return new Promise((resolve) => (lab.finishPayment = () => resolve('Paid')));
      },
    }),
  },
};

function start() {
  const agents = { inMemory: createAgent(options), lasting: createAgent({ ...options, store: lastingStore() }) };
  const handler = createHandler(agents.inMemory, { basePath: '/api', authenticate: () => ({ owner: 'ann' }) });
  Object.assign(lab, { agents, handler, replies: [], heard: [], requests: [] });
}

/** The real handler, mounted in the page so that it shares the scripted model. */
function fetch(url, init) {
  lab.requests.push(`${init.method ?? 'GET'} ${init.headers.authorization}`);
  return lab.handler(new Request(url, init));
}

const Line = memo(({ message }) => {
  lab.renders++;
  return <li>{message.content ?? message.text}</li>;
});
const History = memo(({ messages }) => {
  lab.renders++;
  // biome-ignore lint/suspicious/noArrayIndexKey: a history grows only at its end
  return messages.map((message, at) => <Line key={at} message={message} />);
});

function WithUseAgent({ agent = 'inMemory', url, threadId, owner, token }) {
  const page = [lab.agents[agent], { threadId, owner, context: token && { token } }];
  lab.chat = useAgent(...(url ? [{ url, threadId, fetch, headers: { authorization: token } }] : page));
  return <History messages={lab.chat.messages} />;
}

function WithUseActor({ agent = 'inMemory', prompt, snapshot }) {
  const [{ context, value }, send, actor] = useActor(lab.agents[agent].machine, {
    input: { prompt, onText: (text) => lab.heard.push(text) },
    snapshot,
  });
  lab.chat = { state: value, messages: context.messages, send, actor };
  return <History messages={context.messages} />;
}

const root = createRoot(document.body.appendChild(document.createElement('ul')));

function show({ hook = 'useAgent', mode = 'visible', ...props } = {}) {
  const Component = hook === 'useAgent' ? WithUseAgent : WithUseActor;
  const page = (
    <StrictMode>
      <Activity mode={mode}>
        <Component {...props} />
      </Activity>
    </StrictMode>
  );
  flushSync(() => root.render(page));
}

function unmount() {
  flushSync(() => root.render(null));
  lab.chat = undefined;
}

const lines = () => [...document.querySelectorAll('li')].map((line) => line.textContent);

function reset() {
  unmount();
  sessionStorage.clear();
  start();
}

start();
Object.assign(window, { lab: Object.assign(lab, { reset, show, unmount, lines, flushSync, pendingOf }) });
