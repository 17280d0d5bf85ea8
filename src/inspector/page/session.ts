import { EventSourceParserStream } from 'eventsource-parser/stream';
import type { ThreadSummary } from '../../thread-state.ts';
import type { About, Command, Debugging, Saved, Update } from '../protocol.ts';
import { Timeline } from './timeline.ts';

const RECONNECT_MS = 1000;

/** All that the page knows, and its line to the server. An export has no server, and is read-only. */
export class Session {
  about?: About;
  threads: ThreadSummary[] = [];
  debugging: Debugging = { isPaused: false, breakpoints: [] };
  threadId?: string;
  timeline: Timeline = new Timeline();
  /** The timeline holds only the thread's last steps so far, so its positions and totals are not to be used. */
  isPreview = false;
  /** The index of the moment that the viewer went back to. */
  cursor?: number;
  problem?: string;
  link: 'saved' | 'connecting' | 'open' | 'lost' | 'refused' = 'connecting';
  #address = new URLSearchParams(location.hash.slice(1));
  #followsNewest = !this.#address.has('thread');
  #filling = new Timeline();
  #stream?: AbortController;
  #onChange: () => void;

  constructor(onChange: () => void, saved?: Saved) {
    this.#onChange = onChange;
    this.about = saved?.about;
    this.threadId = saved?.thread ?? this.#address.get('thread') ?? undefined;
    if (saved) {
      this.link = 'saved';
      this.timeline.add(saved.items);
    } else void this.#listen();
  }

  get isLive(): boolean {
    return this.link !== 'saved';
  }

  /** Whether the page may offer to run or change anything. */
  get canSteer(): boolean {
    return this.isLive && this.about !== undefined && !this.about.readOnly;
  }

  /** Shows a thread, or with none an empty page whose first message starts one. */
  open(threadId: string | undefined): void {
    this.#followsNewest = false;
    if (threadId === undefined) this.#address.delete('thread');
    else this.#address.set('thread', threadId);
    history.replaceState(null, '', `#${this.#address}`);
    this.#show(threadId);
  }

  /** Goes to a moment. Past the last one is the present. */
  goTo(moment: number | undefined): void {
    this.cursor = moment === undefined || moment >= this.timeline.moments.length - 1 ? undefined : Math.max(moment, 0);
    this.#onChange();
  }

  report(problem: string | undefined): void {
    this.problem = problem;
    this.#onChange();
  }

  /** Says whether the server took the command. */
  async send(command: Command): Promise<boolean> {
    this.report(undefined);
    const response = await this.#ask('command', { method: 'POST', body: JSON.stringify(command) });
    if (!response) return false;
    if (command.type === 'send' || command.type === 'fork') this.open((await response.json()).thread);
    if (command.type !== 'breakpoints') this.goTo(undefined);
    return true;
  }

  async download(): Promise<void> {
    const response = await this.#ask(`export${this.#query}`);
    if (!response) return;
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement('a'), { href, download: `agentchart-${this.threadId}.html` }).click();
    URL.revokeObjectURL(href);
  }

  get #query(): string {
    return this.threadId === undefined ? '' : `?${new URLSearchParams({ thread: this.threadId })}`;
  }

  #fetch(path: string, init?: RequestInit): Promise<Response> {
    const headers = { authorization: `Bearer ${this.#address.get('token')}`, 'content-type': 'application/json' };
    return fetch(`/api/${path}`, { ...init, headers });
  }

  async #ask(path: string, init?: RequestInit): Promise<Response | undefined> {
    const response = await this.#fetch(path, init).catch(() => undefined);
    if (response?.ok) return response;
    const body = await response?.json().catch(() => undefined);
    this.report(body?.message ?? 'The inspector did not take that. Check that it is still running.');
    return undefined;
  }

  #show(threadId: string | undefined): void {
    if (threadId === this.threadId) return;
    this.threadId = threadId;
    [this.timeline, this.isPreview] = [new Timeline(), false];
    this.goTo(undefined);
    void this.#listen();
  }

  async #listen(): Promise<void> {
    this.#stream?.abort();
    this.#stream = new AbortController();
    const { signal } = this.#stream;
    while (!signal.aborted) {
      const status = await this.#read(signal).catch(() => undefined);
      if (signal.aborted) return;
      this.link = status === 401 || status === 403 ? 'refused' : 'lost';
      this.#onChange();
      if (this.link === 'refused') return;
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }

  async #read(signal: AbortSignal): Promise<number> {
    const { ok, body, status } = await this.#fetch(`updates${this.#query}`, { signal });
    if (!ok || !body) return status;
    this.link = 'open';
    const events = body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    for await (const { data } of events) {
      if (signal.aborted) break;
      this.#take(JSON.parse(data));
    }
    return status;
  }

  #take(update: Update): void {
    if (update.type === 'about') this.about = update.about;
    if (update.type === 'debugging') this.debugging = update.debugging;
    if (update.type === 'problem') this.problem = update.message;
    if (update.type === 'preview' && this.timeline.items.length === 0) {
      [this.timeline, this.isPreview] = [new Timeline(), true];
      this.timeline.add(update.items);
    }
    if (update.type === 'items') {
      if (update.from === 0) this.#filling = new Timeline();
      this.#filling.add(update.items);
      // A long thread comes in parts, and is not drawn at each.
      if (update.from + update.items.length < update.total) return;
      if (this.isPreview) this.cursor = undefined;
      [this.timeline, this.isPreview] = [this.#filling, false];
    }
    if (update.type === 'threads') {
      const known = new Set(this.threads.map(({ id }) => id));
      this.threads = update.threads;
      // Only a thread not seen before is followed, so that two busy ones do not take turns on the page.
      const newest = update.threads.find(({ id }) => !known.has(id) && !known.has(id.replace(/\/[^/]*$/, '')));
      if (newest && this.#followsNewest && this.cursor === undefined) this.#show(newest.id);
    }
    this.#onChange();
  }
}
