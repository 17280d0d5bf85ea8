import type { Resolution } from '../machines/events.ts';
import type { Content, Json, JsonObject, Message } from '../machines/messages.ts';
import type { Result } from '../machines/result.ts';
import { readArguments } from './arguments.ts';
import { checkOptions } from './check-options.ts';
import { DRIVE_OPTIONS, type DriveOptions, type Engine, finished } from './drive.ts';
import { RunFailure } from './errors.ts';
import type { RunEvent } from './events.ts';
import { mintId } from './ids.ts';
import { readContent, readMessages, readName } from './input.ts';
import { streamOf } from './stream.ts';
import { cancel, decide, fork, outcome, remove, resume, send } from './thread-commands.ts';
import { type Caller, Session, type SessionOptions } from './thread-session.ts';
import { type JournalLine, readJournal, readThread, type ThreadState } from './thread-state.ts';
import { successOf, textResult } from './tool-result.ts';

export type ThreadOptions<Context = unknown> = {
  /** Whose thread it is. Another owner can decide its requests, and do nothing else with it. */
  owner?: string;
  context?: Context;
  /** Set by the tool that runs a sub-agent, since nothing else may run its thread. */
  asParent?: boolean;
};

type By = { by?: string };

/** The methods that may run the machine. Each gives `Gives`. */
type Commands<Output, Gives> = {
  /** Adds a message. During a run it steers that run. A message whose `id` the thread has seen is not added again. */
  send(content: Content, options?: DriveOptions<Output> & { id?: string }): Gives;
  /** Approves a request, perhaps with edited `args`, or answers a question with `value`. */
  approve(id: string, options?: DriveOptions<Output> & By & { args?: JsonObject; value?: Json }): Gives;
  deny(id: string, reason?: string, options?: DriveOptions<Output> & By): Gives;
  /** Says what became of a write whose outcome is unknown. */
  resolve(id: string, resolution: Resolution, options?: DriveOptions<Output> & By): Gives;
  /** Goes on after a crash or a failure. With `unasked`, a run that failed or was stopped stays so. */
  resume(options?: DriveOptions<Output> & { unasked?: boolean }): Gives;
  /** Stops the run, in whichever process it is, and withdraws its requests. */
  cancel(options?: DriveOptions<Output>): Gives;
};

/** A command was taken. `ignored` says why a decision changed nothing. */
export type Receipt = { ignored?: string };

/** Commands that are stored and not run. One that is refused throws, with a `code`. */
export type LaterCommands = {
  send(content: Content, options?: { id?: string }): Promise<Receipt>;
  approve(id: string, options?: By & { args?: JsonObject; value?: Json }): Promise<Receipt>;
  deny(id: string, reason?: string, options?: By): Promise<Receipt>;
  resolve(id: string, resolution: Resolution, options?: By): Promise<Receipt>;
  resume(): Promise<Receipt>;
};

/** A conversation that outlives its runs, and with a store on disk, its process. */
export type AgentThread<Output = undefined> = Commands<Output, Promise<Result<Output>>> & {
  id: string;
  /** The same methods as their events. Leaving the loop cancels the run. */
  stream: Commands<Output, AsyncIterable<RunEvent<Output>>>;
  /** Stores a command, and leaves the running to whoever calls `resume`. */
  later: LaterCommands;
  /** Runs nothing, and waits until the thread has ended or needs a person. `signal` ends only the wait. */
  result(options?: { signal?: AbortSignal }): Promise<Result<Output>>;
  /** Runs nothing. `undefined` if there is no such thread. */
  read(): Promise<ThreadState | undefined>;
  journal(): Promise<JournalLine[]>;
  /** A copy with the first `at` messages, or with edited `messages`. It asks before a write that it could repeat. */
  fork(options?: { id?: string; at?: number; messages?: readonly Message[] }): Promise<AgentThread<Output>>;
  /** Cancels the thread if it is running, and removes it. Its business keys stay. */
  delete(): Promise<void>;
};

function readResolution(resolution: Resolution): Resolution {
  const given = Object(resolution) as { result?: unknown; error?: unknown; retry?: unknown };
  if (['result', 'error', 'retry'].filter((name) => name in given).length === 1) {
    if ('result' in given) return { result: successOf(given.result).text };
    if (typeof given.error === 'string') return { error: textResult('error', given.error).text };
    if (given.retry === true) return { retry: true };
  }
  throw new TypeError('A resolution is one of { result }, { error: "why" } and { retry: true }.');
}

function readEdit(given: JsonObject | undefined): JsonObject | undefined {
  if (given === undefined) return undefined;
  const { args, problem } = readArguments(given);
  if (problem) throw new TypeError(problem);
  return args;
}

const asJson = (value: Json | undefined): Json | undefined => value && JSON.parse(JSON.stringify(value));

type Play<Gives> = (
  options: SessionOptions | undefined,
  command: (session: Session) => Promise<Result<unknown>>,
) => Gives;

const OWN_OPTIONS = {
  send: { id: [] },
  approve: { by: [], args: [], value: [] },
  deny: { by: [] },
  resolve: { by: [] },
  resume: { unasked: [] },
  cancel: {},
};

/** `approve(id, false)` must not approve, and a misspelt `args` must not run the call unedited. */
function checked<Options>(method: keyof typeof OWN_OPTIONS, options: Options): Options {
  if (options !== undefined) checkOptions(method, options, { ...OWN_OPTIONS[method], ...DRIVE_OPTIONS });
  return options;
}

function readId(id: string): string {
  if (typeof id === 'string') return id;
  throw new TypeError('Name a request by its id, as in result.pending[0].id.');
}

function readReason(reason: string | undefined): string | undefined {
  if (reason != null && typeof reason !== 'string') throw new TypeError('deny takes its reason as text.');
  return reason && textResult('denied', reason).text;
}

function commandsOf<Gives>(play: Play<Gives>): Commands<unknown, Gives> {
  return {
    send: (content, options) =>
      play(checked('send', options), (session) =>
        send(session, readContent(content), readName("A message's id", options?.id ?? mintId())),
      ),
    approve: (id, options) =>
      play(checked('approve', options), (session) => {
        const { by, args, value } = options ?? {};
        const answer = { by, at: Date.now(), args: readEdit(args), value: asJson(value) };
        return decide(session, { type: 'user.approved', id: readId(id), ...answer });
      }),
    deny: (id, reason, options) =>
      play(checked('deny', options), (session) => {
        const answer = { by: options?.by, at: Date.now(), reason: readReason(reason) };
        return decide(session, { type: 'user.denied', id: readId(id), ...answer });
      }),
    resolve: (id, resolution, options) =>
      play(checked('resolve', options), (session) => {
        const answer = { by: options?.by, resolution: readResolution(resolution) };
        return decide(session, { type: 'user.resolved', id: readId(id), ...answer });
      }),
    resume: (options) => play(checked('resume', options), resume),
    cancel: (options) => play(checked('cancel', options), cancel),
  };
}

export function threadOf(engine: Engine, threadId: string, caller: Caller): AgentThread<unknown> {
  readName("A thread's id", threadId);
  if (caller.owner !== undefined) readName('An owner', caller.owner);
  const open = (options: SessionOptions = {}): Session => new Session(engine, threadId, caller, options);
  const read = async (): Promise<ThreadState | undefined> => {
    const state = await readThread(engine.store, threadId);
    return (caller.owner ?? state?.owner) === state?.owner ? state : undefined;
  };

  const commands = commandsOf(async (options, command) => finished(await command(open(options)), options ?? {}));
  const { cancel: _, ...later } = commandsOf(async (_options, command): Promise<Receipt> => {
    const { error, ignored } = await command(Object.assign(open(), { isForLater: true }));
    if (error) throw new RunFailure(error.code, error.message);
    return ignored ? { ignored } : {};
  });
  return {
    id: threadId,
    ...commands,
    stream: {
      send: (content, options) => streamOf((all) => commands.send(content, all), options),
      approve: (id, options) => streamOf((all) => commands.approve(id, all), checked('approve', options)),
      deny: (id, reason, options) => streamOf((all) => commands.deny(id, reason, all), options),
      resolve: (id, resolution, options) => streamOf((all) => commands.resolve(id, resolution, all), options),
      resume: (options) => streamOf(commands.resume, options),
      cancel: (options) => streamOf(commands.cancel, options),
    },
    later,
    result: ({ signal } = {}) => outcome(open({ signal })),
    read,
    journal: async () => (caller.owner === undefined || (await read()) ? readJournal(engine.store, threadId) : []),
    async fork({ id = mintId(), at, messages } = {}) {
      const runId = await fork(open(), readName("A thread's id", id), {
        at,
        messages: messages && readMessages(messages),
      });
      return threadOf(engine, id, { ...caller, runId: caller.context == null ? undefined : runId });
    },
    delete: () => remove(open()),
  };
}
