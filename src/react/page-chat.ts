// A chat on an agent in this page. It imports only the core's types, so a page that talks to a server loads none of it.
import type { Result } from '../../machines/result.ts';
import type { RunError } from '../../machines/thread.ts';
import type { Agent } from '../agent.ts';
import { kept } from '../client/apply-update.ts';
import type { Chat, ChatState } from '../client/chat.ts';
import { mintId } from '../ids.ts';
import type { AgentThread } from '../thread.ts';
import { CONNECTING, follow, IDLE } from './follow.ts';

type Command = (thread: AgentThread) => Promise<Result>;
type Options = { threadId?: string; owner?: string; context: () => unknown };

// React cleans up a hidden <Activity> as it does an unmounted tree. Only collection proves that nobody will come back.
const abandoned = new FinalizationRegistry<AgentThread>((thread) => thread.delete().catch(() => {}));

function keptItems<T>(old: readonly T[], next: readonly T[]): readonly T[] {
  if (old === next) return old;
  const items = next.map((item, at) => kept(old[at], item));
  return items.length === old.length && items.every((item, at) => item === old[at]) ? old : items;
}

/** A chat on a thread of `agent`. With no `threadId`, a thread in memory lasts only as long as the chat or its run. */
export function pageChat(agent: Agent, { threadId: name, owner, context }: Options): Chat {
  const threadId = name ?? mintId();
  const listeners = new Set<() => void>();
  /** The actions under way, by the request that each decides. Every function below keeps this alive. */
  const underWay = new Set<unknown>();
  let view = name === undefined ? IDLE : CONNECTING;
  let shown = view;
  let refusal: RunError | undefined;
  let sending = Promise.resolve();
  let unfollow: (() => void) | undefined;
  /** The thread as its run began, which remembers the requester's context. */
  let requester: AgentThread | undefined;
  if (name === undefined && agent.store.inMemory) abandoned.register(underWay, agent.thread(threadId));

  function show(next = view): void {
    const state: ChatState = {
      ...next,
      // A token changes only `text`, and costs the same however long the history is.
      messages: next.messages === view.messages ? shown.messages : keptItems(shown.messages, next.messages),
      pending: keptItems(shown.pending, next.pending),
      error: kept(shown.error, refusal ?? next.error),
    };
    view = next;
    if (Object.entries(state).every(([key, value]) => value === shown[key as keyof ChatState])) return;
    shown = state;
    for (const listener of listeners) listener();
  }

  const open = (): AgentThread => agent.thread(threadId, { owner, context: context() });

  async function outcomeOf(command: Command): Promise<RunError | undefined> {
    try {
      const { error, ignored } = await command(requester ?? open());
      return error ?? (ignored ? { code: 'ignored', message: ignored } : undefined);
    } catch (error) {
      return { code: 'invalid', message: error instanceof Error ? error.message : String(error) };
    }
  }

  function act(command: Command, key: unknown = command): Promise<void> {
    // A second click on the same request is no mistake.
    if (underWay.has(key)) return Promise.resolve();
    underWay.add(key);
    refusal = undefined;
    show();
    return new Promise((handedOver) => {
      const release = follow(agent, threadId, owner, { onStored: handedOver });
      void outcomeOf(command).then((error) => {
        underWay.delete(key);
        refusal = error ?? refusal;
        show();
        release();
        handedOver();
      });
    });
  }

  /** A thread with no message has nothing to cancel or resume. */
  const ifBegun: (command: Command) => Command = (command) => async (thread) => {
    const result = await command(thread);
    return result.error?.code === 'notFound' ? ({} as Result) : result;
  };

  return {
    getSnapshot: () => shown,
    subscribe(listener) {
      listeners.add(listener);
      unfollow ??= follow(agent, threadId, owner, {
        onView(next) {
          if (next.status === 'running' && view.status !== 'running') refusal = undefined;
          show(next);
        },
      });
      return () => {
        listeners.delete(listener);
        if (listeners.size > 0) return;
        unfollow?.();
        unfollow = undefined;
      };
    },
    send(content) {
      const command: Command = (thread) => {
        // With another action under way, the message steers a run that already has its requester.
        requester = underWay.size === 1 ? open() : thread;
        return requester.send(content);
      };
      // One at a time, so that messages arrive in order.
      sending = sending.then(() => act(command));
      return sending;
    },
    approve: (id, { args, value } = {}) => act((thread) => thread.approve(id, { args, value, by: owner }), id),
    deny: (id, reason) => act((thread) => thread.deny(id, reason, { by: owner }), id),
    resolve: (id, resolution) => act((thread) => thread.resolve(id, resolution, { by: owner }), id),
    resume: () =>
      act(
        ifBegun((thread) => thread.resume()),
        'resume',
      ),
    cancel: () => sending.then(() => act(ifBegun((thread) => thread.cancel()))),
  };
}
