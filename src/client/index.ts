import type { RunError } from '../../machines/thread.ts';
import { checkOptions, type Kinds } from '../check-options.ts';
import { mintId } from '../ids.ts';
import { applyUpdate, kept } from './apply-update.ts';
import type { Chat, ChatState } from './chat.ts';
import type { Update } from './protocol.ts';
import { readEvents } from './read-events.ts';

export type { Chat, ChatActions, ChatState } from './chat.ts';

type HeaderValues = Record<string, string> | Headers;

export type ConnectOptions = {
  /** Where the handler is mounted, such as `/api/agent`. */
  url: string | URL;
  threadId: string;
  /** A function is asked before each request, so it can renew a token. */
  headers?: HeaderValues | (() => HeaderValues | Promise<HeaderValues>);
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
};

const OPTIONS: Kinds<ConnectOptions> = {
  url: ['text', 'an object'],
  threadId: ['text'],
  headers: ['an object', 'a function'],
  fetch: ['a function'],
};

const CONNECTING: ChatState = { messages: [], text: '', state: 'start', status: 'connecting', pending: [] };
const OFFLINE: RunError = { code: 'offline', message: 'The server cannot be reached.' };
const TRIES = 5;

/** The spread keeps the clients of a restarted server from all coming back at once. */
const backOff = (failures: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, Math.min(200 * 2 ** failures, 10_000) * (0.5 + Math.random() / 2)));

async function errorOf(response: Response | undefined): Promise<RunError> {
  if (!response) return OFFLINE;
  const { error } = Object(await response.json().catch(() => undefined));
  return typeof error?.message === 'string' ? error : { code: 'http', message: `The server said ${response.status}.` };
}

/** A thread on a server. It reconnects by itself, and a request that it repeats takes effect once. */
export function connect(options: ConnectOptions): Chat {
  checkOptions('A connection', options, OPTIONS);
  const { url, threadId, headers, fetch: fetchWith = fetch } = options;
  if (url === undefined || !threadId) {
    throw new TypeError('A connection needs a url and a threadId, such as crypto.randomUUID().');
  }
  const base = `${String(url).replace(/\/+$/, '')}/threads/${encodeURIComponent(threadId)}`;
  const listeners = new Set<() => void>();
  let [served, shown] = [CONNECTING, CONNECTING];
  let actionError: RunError | undefined;
  let streamError: RunError | undefined;
  let following: AbortController | undefined;
  let sending = Promise.resolve();

  function show(): void {
    const next: ChatState = { ...served, error: actionError ?? streamError ?? served.error };
    if ((Object.keys(next) as (keyof ChatState)[]).every((key) => next[key] === shown[key])) return;
    shown = next;
    for (const listener of [...listeners]) listener();
  }

  async function request(path: string, init: RequestInit): Promise<Response | undefined> {
    try {
      const given = typeof headers === 'function' ? await headers() : headers;
      const all = { ...Object.fromEntries(new Headers(given)), ...init.headers };
      return await fetchWith(`${base}/${path}`, { ...init, headers: all });
    } catch {
      return undefined;
    }
  }

  async function follow(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted; await backOff(failures++)) {
      const response = await request('events', { signal });
      if (response?.ok && response.headers.get('content-type')?.startsWith('text/event-stream')) {
        await readEvents<Update>(response, (update) => {
          if (signal.aborted) return;
          [served, streamError, failures] = [applyUpdate(served, update), undefined, 0];
          show();
        }).catch(() => {});
        continue;
      }
      const error = await errorOf(response);
      if (signal.aborted) return;
      streamError = kept(streamError, error);
      show();
    }
  }

  /** `tries` is 1 for a request that, repeated late, could hit a later run. */
  async function post(path: string, body: object, tries = TRIES): Promise<void> {
    actionError = undefined;
    show();
    try {
      const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
      let response = await request(path, init);
      for (let failures = 1; failures < tries && (response?.status ?? 503) > 501; failures++) {
        await response?.body?.cancel();
        await backOff(failures - 1);
        response = await request(path, init);
      }
      if (response?.ok) await response.text().catch(() => {});
      else actionError = await errorOf(response);
    } catch (error) {
      actionError = { code: 'invalid', message: (error as Error).message };
    }
    show();
  }

  const decide = (id: string, decision: object): Promise<void> => post(`requests/${encodeURIComponent(id)}`, decision);

  return {
    getSnapshot: () => shown,
    subscribe(listener) {
      const own = (): void => listener();
      listeners.add(own);
      if (!following) {
        following = new AbortController();
        void follow(following.signal);
      }
      return () => {
        if (!listeners.delete(own) || listeners.size > 0) return;
        following?.abort();
        following = undefined;
      };
    },
    send(content) {
      // One at a time, so that messages arrive in order.
      sending = sending.then(() => post('messages', { id: mintId(), content }));
      return sending;
    },
    approve: (id, { args, value } = {}) => decide(id, { type: 'approve', args, value }),
    deny: (id, reason) => decide(id, { type: 'deny', reason }),
    resolve: (id, resolution) => decide(id, { type: 'resolve', resolution }),
    resume: () => post('resume', {}),
    cancel: () => sending.then(() => post('cancel', {}, 1)),
  };
}
