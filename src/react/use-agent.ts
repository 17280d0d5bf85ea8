import { useInsertionEffect, useMemo, useRef, useState, useSyncExternalStore } from 'react';
import type { Agent } from '../agent.ts';
import type { Chat, ChatActions, ChatState } from '../client/chat.ts';
import { type ConnectOptions, connect } from '../client/index.ts';
import type { ThreadOptions } from '../thread.ts';
import { CONNECTING, IDLE } from './follow.ts';
import { pageChat } from './page-chat.ts';

/** Without a `threadId`, the component has a thread of its own. */
export type PageOptions<Context = unknown> = ThreadOptions<Context> & { threadId?: string };

/** A conversation, and what a person can do in it. */
export type UseAgent = ChatState & ChatActions;

/** One chat for as long as `keys` stay the same. React may drop what `useMemo` holds, and a thread would go with it. */
function useChat(keys: unknown[], make: () => Chat): Chat {
  const [held, hold] = useState(() => ({ keys, chat: make() }));
  if (keys.every((key, at) => key === held.keys[at])) return held.chat;
  const chat = make();
  hold({ keys, chat });
  return chat;
}

/** A conversation with an agent in this page. Make the agent outside the component. */
export function useAgent<Context, Output>(agent: Agent<Context, Output>, options?: PageOptions<Context>): UseAgent;
/** A conversation with an agent on a server. */
export function useAgent(server: ConnectOptions): UseAgent;
export function useAgent(source: Agent | ConnectOptions, options: PageOptions = {}): UseAgent {
  if (Object(source) !== source) throw new TypeError('useAgent takes an agent, or { url, threadId }.');
  const agent = 'machine' in source ? source : undefined;
  const server = 'machine' in source ? undefined : source;
  const { threadId, owner, context } = { ...options, ...server };

  // These are read when they are used, so that a new token or an inline object restarts nothing.
  const latest = useRef({ context, server });
  useInsertionEffect(() => {
    latest.current = { context, server };
  });
  const headers = async () => {
    const given = latest.current.server?.headers;
    return (typeof given === 'function' ? await given() : given) ?? {};
  };

  const chat = useChat([agent ?? String(server?.url), threadId, owner], () =>
    'machine' in source
      ? pageChat(source, { threadId, owner, context: () => latest.current.context })
      : connect({ ...source, headers }),
  );
  const state = useSyncExternalStore(chat.subscribe, chat.getSnapshot, () =>
    threadId === undefined ? IDLE : CONNECTING,
  );
  return useMemo(() => {
    const { send, approve, deny, resolve, resume, cancel } = chat;
    return { ...state, send, approve, deny, resolve, resume, cancel };
  }, [chat, state]);
}
