import type { Result } from '../../machines/result.ts';
import type { Pending } from '../../machines/thread.ts';
import type { Agent } from '../agent.ts';
import type { DriveOptions } from '../drive.ts';
import { RunFailure } from '../errors.ts';
import type { AgentThread } from '../thread.ts';
import type { Decision, Mail } from './bodies.ts';
import { stopBetweenWrites } from './live-runs.ts';
import type { ApprovalQuery, Caller, HandlerOptions } from './options.ts';
import { type Quotas, Tally } from './quotas.ts';
import { internal, noSuchThread, Refusal, shuttingDown } from './refusal.ts';
import type { Report } from './report.ts';
import type { Room } from './room.ts';
import { Rooms } from './rooms.ts';

/** A command that is stored. Its run goes on, whatever becomes of the request. */
export type Receipt = { ignored?: string; ended: Promise<unknown> };

type Command = (thread: AgentThread<unknown>, options: DriveOptions) => Promise<Result<unknown>>;

/** The failures that say a command was not taken. Any other is the ending of a run. */
const REFUSALS: Record<string, () => Refusal> = {
  forbidden: noSuchThread,
  notFound: noSuchThread,
  busy: () => new Refusal('busy', 'The thread is running. Try again when it waits or ends.', 1),
  noContext: () => new Refusal('noContext', 'The server cannot act for the owner of this thread.'),
  store: internal,
  format: internal,
};

const ignoredWith = (ignored: string): Receipt => ({ ignored, ended: Promise.resolve() });

/** Takes callers' commands to their threads. */
export class Desk {
  rooms: Rooms;
  quotas: Quotas;
  closed: Promise<void> | undefined;
  #agent: Agent<unknown, unknown>;
  #options: HandlerOptions;
  #report: Report;
  #commands = new Tally();
  #unwatch: () => void;

  constructor(agent: Agent<unknown, unknown>, options: HandlerOptions, quotas: Quotas, report: Report) {
    this.#agent = agent;
    this.#options = options;
    this.quotas = quotas;
    this.#report = report;
    this.rooms = new Rooms(agent.store, report, (threadId, run) => {
      if (this.closed && this.#commands.of(threadId) > 0) stopBetweenWrites(run);
    });
    this.#unwatch = agent.watch(this.rooms.live.watcher);
  }

  async send(caller: Caller, room: Room, { id, content }: Mail): Promise<Receipt> {
    if (room.received.has(id)) return ignoredWith('The thread already has this message.');
    const isStored = (): boolean => room.view.owner === caller.owner && room.received.has(id);
    return this.#start(caller, room, (thread, options) => thread.send(content, { ...options, id }), isStored);
  }

  resume(caller: Caller, room: Room): Promise<Receipt> {
    if (room.view.standing.status === 'running') return Promise.resolve(ignoredWith('The thread is running.'));
    return this.#start(caller, room, (thread, options) => thread.resume(options));
  }

  /** It takes no place among the runs, so that a caller at the limit can free one. */
  cancel(caller: Caller, room: Room): Promise<Receipt> {
    return this.#play(caller, room, (thread, options) => thread.cancel(options));
  }

  /** A question is for the owner. So is turning down an approval, which a cancel would do too. */
  async mayDecide(query: ApprovalQuery, type: Decision['type']): Promise<boolean> {
    const [isOwner, { kind }] = [query.caller.owner === query.owner, query.request];
    if (kind === 'question') return isOwner;
    if (isOwner && kind === 'approval' && type === 'deny') return true;
    return (await this.#options.mayApprove?.({ ...query, request: structuredClone(query.request) })) === true;
  }

  /** Gives the request if it is open, and throws if the caller may not decide it. */
  async authorise(caller: Caller, room: Room, id: string, { type }: Decision): Promise<Pending | undefined> {
    const { owner = null, pending } = room.view;
    const request = pending.find((open) => open.id === id);
    if (request && (await this.mayDecide({ caller, owner, threadId: room.threadId, request }, type))) return request;
    if (owner !== caller.owner) throw new Refusal('notFound', 'There is no such request for you to decide.');
    if (request) throw new Refusal('forbidden', 'Someone else must decide this request.');
    return undefined;
  }

  async decide(caller: Caller, room: Room, request: Pending | undefined, decision: Decision): Promise<Receipt> {
    if (!request) return ignoredWith('The request was decided before, or withdrawn.');
    const { id, kind } = request;
    if ((kind === 'unknown') !== (decision.type === 'resolve')) {
      throw new Refusal('invalid', `This request takes ${kind === 'unknown' ? 'resolve' : 'approve or deny'}.`);
    }
    const receipt = await this.#start(caller, room, (thread, given) => {
      const options = { ...given, by: caller.owner };
      if (decision.type === 'deny') return thread.deny(id, decision.reason, options);
      if (decision.type === 'resolve') return thread.resolve(id, decision.resolution, options);
      // The owner may answer a question, but not rewrite the call that asked it.
      const answer = kind === 'question' ? { value: decision.value } : { args: decision.args };
      return thread.approve(id, { ...options, ...answer });
    });
    // Edited arguments that break the schema leave the request open.
    if (receipt.ignored && room.view.pending.some((open) => open.id === id))
      throw new Refusal('invalid', receipt.ignored);
    return receipt;
  }

  /** Takes no more commands, and stops the runs that commands began once their writes are over. */
  close(): Promise<void> {
    this.closed ??= (async () => {
      const ours = () => [...this.rooms.live.all].flatMap(([id, runs]) => (this.#commands.of(id) > 0 ? runs : []));
      ours().forEach(stopBetweenWrites);
      while (ours().length > 0) await Promise.all(ours().map(({ ended }) => ended));
      await this.rooms.close();
      if (this.#commands.total === 0) this.#unwatch();
    })();
    return this.closed;
  }

  async #start(caller: Caller, room: Room, command: Command, isStored?: () => boolean): Promise<Receipt> {
    if (this.closed) throw shuttingDown();
    const free = this.quotas.takeRun(caller.owner);
    return this.#play(caller, room, (thread, options) => command(thread, options).finally(free), isStored);
  }

  async #play({ owner, context }: Caller, room: Room, command: Command, isStored = () => false): Promise<Receipt> {
    const { threadId } = room;
    const uncount = this.#commands.add(threadId);
    let isTaken = false;
    let outcome: Result<unknown> | Refusal | undefined;
    // Neither of these happens before the command's own facts are stored.
    const onEvent: DriveOptions['onEvent'] = ({ type }) => {
      if (isTaken || (type !== 'request' && type !== 'call')) return;
      isTaken = true;
      room.changes.notify();
    };
    const ended = command(this.#agent.thread(threadId, { owner, context }), { onEvent })
      .catch((error) => {
        this.#report(error, threadId);
        return internal();
      })
      .then(async (result) => {
        uncount();
        if (this.rooms.isClosed && this.#commands.total === 0) this.#unwatch();
        const error = result instanceof Refusal ? undefined : result.error;
        if (error) this.#report(new RunFailure(error.code, error.message), threadId);
        await this.rooms.refresh(threadId);
        outcome = error && Object.hasOwn(REFUSALS, error.code) ? REFUSALS[error.code]?.() : result;
        room.changes.notify();
      });
    while (!outcome && !isTaken && !isStored()) await room.changes.since(room.changes.count, 1000);
    if (isTaken || isStored()) outcome = undefined;
    if (outcome instanceof Refusal) throw outcome;
    // A failure's words come back as `ignored` too, and are not for the client.
    const ignored = outcome?.ignored && (outcome.error ? 'Nothing was changed.' : outcome.ignored);
    await this.rooms.refresh(threadId);
    return { ignored, ended };
  }
}
