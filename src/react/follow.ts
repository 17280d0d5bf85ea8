// What a thread in this page looks like now: its machine's snapshot while it runs here, and otherwise its journal.
import type { AnyActorRef } from 'xstate';
import { pendingOf } from '../../machines/calls.ts';
import type { Content, Message } from '../../machines/messages.ts';
import { historyOf, type Thread } from '../../machines/thread.ts';
import type { Agent } from '../agent.ts';
import type { ChatState } from '../client/chat.ts';
import type { ThreadState } from '../thread-state.ts';
import type { Watch } from '../watch.ts';

export const IDLE: ChatState = { messages: [], text: '', state: 'start', status: 'idle', pending: [] };
export const CONNECTING: ChatState = { ...IDLE, status: 'connecting' };

/** A run that cannot be heard, such as another tab's, is read this often. */
const POLL_MS = 250;

export type Follower = {
  onView?(view: ChatState): void;
  /** The thread's journal has taken something in. */
  onStored?(): void;
};

type Source = Pick<Agent, 'watch' | 'thread'>;

const unread = (content: Content): Message => ({ role: 'user', content });

function liveView(actor: AnyActorRef): ChatState {
  const snapshot = actor.getSnapshot();
  const thread: Thread = snapshot.context;
  const { ending } = thread;
  return {
    messages: [...historyOf(thread), ...thread.inbox.map(({ content }) => unread(content))],
    text: '',
    state: snapshot.value,
    status: ending?.status ?? (snapshot.hasTag('waiting') ? 'waiting' : 'running'),
    pending: pendingOf(thread),
    reason: ending?.status === 'stopped' ? ending.reason : undefined,
    error: ending?.status === 'failed' ? ending.error : undefined,
  };
}

function storedView({ messages, inbox, status, pending, reason, error }: ThreadState): ChatState {
  const waitsIn = pending.every(({ kind }) => kind === 'unknown') ? 'reconcile' : 'approve';
  const state = status === 'waiting' ? waitsIn : status === 'running' || status === 'interrupted' ? 'think' : 'finish';
  return { messages: [...messages, ...inbox.map(unread)], text: '', state, status, pending, reason, error };
}

/** One thread's view. It outlives a component while a run goes on, so that the next one has the whole reply. */
class Feed {
  #followers = new Set<Follower>();
  #view: ChatState | undefined;
  #live: AnyActorRef | undefined;
  #reads = 0;
  #poll: ReturnType<typeof setTimeout> | undefined;
  #read: () => Promise<ThreadState | undefined>;
  #close: () => void;

  constructor(agent: Source, threadId: string, owner: string | undefined, onClose: () => void) {
    const unwatch = agent.watch((run) => (run.threadId === threadId ? this.#watch(run.actor, owner) : undefined));
    this.#read = async () => agent.thread(threadId, { owner }).read();
    this.#close = () => {
      this.#close = () => {};
      this.#dropReads();
      unwatch();
      onClose();
    };
    void this.#refresh();
  }

  add(follower: Follower): () => void {
    this.#followers.add(follower);
    if (this.#view) follower.onView?.(this.#view);
    return () => {
      this.#followers.delete(follower);
      if (this.#isUnused) this.#close();
    };
  }

  get #isUnused(): boolean {
    return this.#followers.size === 0 && !this.#live;
  }

  #show(view: ChatState): void {
    this.#view = view;
    for (const follower of this.#followers) follower.onView?.(view);
  }

  #dropReads(): number {
    clearTimeout(this.#poll);
    return ++this.#reads;
  }

  async #refresh(): Promise<void> {
    const read = this.#dropReads();
    const view = await this.#read().then(
      (stored) => (stored ? storedView(stored) : IDLE),
      ({ code = 'invalid', message }): ChatState => ({
        ...(this.#view ?? IDLE),
        status: 'failed',
        error: { code, message },
      }),
    );
    if (read !== this.#reads) return;
    if (view.status === 'running') {
      this.#poll = setTimeout(() => this.#refresh(), POLL_MS);
      this.#tellStored();
    }
    this.#show(view);
  }

  #tellStored(): void {
    for (const follower of this.#followers) follower.onStored?.();
  }

  #watch(actor: AnyActorRef, owner: string | undefined): Watch {
    let text = '';
    let hasStored = false;
    const isLive = (): boolean => this.#live === actor;
    const showRun = (): void => {
      if (!isLive()) return;
      const view = liveView(actor);
      this.#show(view.state === 'think' ? { ...view, text } : view);
    };
    const tellStored = (): void => {
      if (isLive()) this.#tellStored();
    };
    return {
      // Two runs may race for the thread. Only the one that the journal takes is shown.
      onStored: () => {
        if (!hasStored && (owner === undefined || owner === actor.getSnapshot().context.owner)) {
          this.#live = actor;
          this.#dropReads();
          actor.subscribe({ next: showRun, error() {} });
          showRun();
        }
        hasStored = true;
        tellStored();
      },
      // A message that steers the run is stored by its sender.
      onFact: tellStored,
      onEvent: (event) => {
        if (event.type === 'reply' || event.type === 'error') text = '';
        if (event.type !== 'text') return;
        text += event.text;
        if (isLive() && this.#view) this.#show({ ...this.#view, text });
      },
      onEnd: () => {
        if (isLive()) this.#live = undefined;
        if (this.#isUnused) this.#close();
        else if (!this.#live) void this.#refresh();
      },
    };
  }
}

const feeds = new WeakMap<Source, Map<string, Feed>>();

/** Tells a follower of a thread's changes, until the function that this gives is called. */
export function follow(agent: Source, threadId: string, owner: string | undefined, follower: Follower): () => void {
  const open = feeds.get(agent) ?? new Map<string, Feed>();
  const key = JSON.stringify([threadId, owner]);
  const feed = open.get(key) ?? new Feed(agent, threadId, owner, () => open.delete(key));
  feeds.set(agent, open.set(key, feed));
  return feed.add(follower);
}
