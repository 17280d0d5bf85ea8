import { isAsking, requestId } from '../../machines/calls.ts';
import type { Result } from '../../machines/result.ts';
import { callsOf, type OpenCall, openDoubts, type Thread } from '../../machines/thread.ts';
import type { Agent } from '../agent.ts';
import { sleep } from '../clock.ts';
import { ToolError } from '../errors.ts';
import { memory } from '../memory-store.ts';
import { toolsOf } from '../missing-tool.ts';
import { ModelError } from '../model.ts';
import type { AgentOptions } from '../options.ts';
import { callsBefore, type PastCall } from '../policy.ts';
import { load } from '../replay.ts';
import type { Store } from '../store.ts';
import type { Move, RunScript } from './check/script.ts';
import { Stage, THREAD_ID } from './stage.ts';

/** What a script came to. An invariant takes it as it is. */
export type Played<Context = unknown> = {
  /** The calls whose tools were entered, in call order. One that is still running is `pending`. */
  calls: PastCall[];
  context: Context;
  /** There is none if the script ended in the middle of a run. */
  result: Result<unknown> | undefined;
  /** The first move that the agent left no room for, and the state that it was in. Nothing after it was played. */
  stoppedAt?: { index: number; move: Move; state: string };
};

/** The states that pass by themselves, so that a crash or a cancel must catch them as they are entered. */
const FLEETING = ['validate', 'observe', 'error'];

const idOf = (call: number): string => `call_${call}`;
const everyCall = (thread: Thread) => [
  ...thread.messages.flatMap((message) => (message.role === 'assistant' ? message.calls : [])),
  ...callsOf(thread),
];

// A timer takes a millisecond for each move, but a browser has nothing quicker.
const defer = globalThis.setImmediate ?? setTimeout;

function take<Gate>(gates: Map<string, Gate>, ref = ''): Gate | undefined {
  const gate = gates.get(ref);
  gates.delete(ref);
  return gate;
}

class Player {
  #options: AgentOptions;
  #script: RunScript;
  #store: Store;
  #stage: Stage;
  #restart: Promise<void> | undefined;
  #next = 0;
  #callsSent = 0;
  #entered = new Map<string, OpenCall>();
  /** The calls that `reconcile` has looked for in this process, by ref. */
  #searched = new Map<string, number>();

  constructor(options: AgentOptions, script: RunScript, store: Store) {
    this.#store = store;
    this.#options = options;
    this.#script = script;
    this.#stage = this.#newStage();
  }

  async play(): Promise<Played> {
    const { moves, context } = this.#script;
    let stoppedAt: Played['stoppedAt'];
    try {
      this.#stage.drive((options) => this.#stage.thread.send('A scripted run.', options));
      await this.#quiet();
      while (this.#next < moves.length && !stoppedAt) {
        const index = this.#next++;
        const move = moves[index] as Move;
        const thread = await this.#thread();
        if (this.#make(move, thread)) await this.#quiet();
        else stoppedAt = { index, move, state: this.#stage.state ?? 'finish' };
      }
      const calls = this.#calls(await this.#thread());
      return { calls, context, result: this.#stage.result, ...(stoppedAt && { stoppedAt }) };
    } finally {
      await this.#stage.kill();
    }
  }

  #newStage(): Stage {
    return new Stage({
      options: this.#options,
      context: this.#script.context,
      store: this.#store,
      onEnter: (call) => this.#entered.set(call.id, call),
      onState: (state) => {
        const move = this.#script.moves[this.#next];
        if (!move || !('state' in move) || move.state !== state || !FLEETING.includes(state)) return;
        this.#next++;
        this.#interrupt(move.type);
      },
    });
  }

  #interrupt(how: 'cancel' | 'crash'): void {
    if (how === 'cancel') this.#stage.cancel();
    else {
      this.#restart = this.#stage.kill().then(() => {
        this.#restart = undefined;
        this.#searched.clear();
        this.#stage = this.#newStage();
        this.#stage.drive(this.#stage.thread.resume);
      });
    }
  }

  async #quiet(): Promise<void> {
    await new Promise((resolve) => defer(resolve));
    // Only an agent's own schemas and policy can take longer than that.
    while (this.#restart || !this.#stage.isQuiet) await sleep(1);
    if (this.#repeatSearch()) await this.#quiet();
  }

  /** A thread asks `reconcile` again after each decision. Unless the script says otherwise, it still finds nothing. */
  #repeatSearch(): boolean {
    const { searches } = this.#stage;
    const move = this.#script.moves[this.#next];
    const [ref] = searches.keys();
    const call = this.#searched.get(ref ?? '');
    if (call === undefined || (move?.type === 'reconciles' && move.call === call)) return false;
    take(searches, ref)?.resolve(undefined);
    return true;
  }

  async #thread(): Promise<Thread> {
    return this.#stage.isDriving ? this.#stage.context : (await load(this.#store, THREAD_ID)).thread;
  }

  #calls(thread: Thread): PastCall[] {
    const past = callsBefore(thread);
    const known = new Map(everyCall(thread).map(({ id }, at) => [id, past[at]]));
    return (
      Array.from({ length: this.#callsSent }, (_, call) => this.#entered.get(idOf(call)))
        .filter((call) => call !== undefined)
        // A crash can lose a reply whose reads had begun.
        .map(({ id, name, args }) => known.get(id) ?? { tool: name, args, status: 'unknown' })
    );
  }

  /** Makes a move, or gives false if the run is not where the move needs it. */
  #make(move: Move, thread: Thread): boolean {
    const stage = this.#stage;
    if (thread.ending) return false;
    if ('call' in move) return this.#moveCall(move, thread);
    if ('state' in move) {
      if (move.state !== stage.state) return false;
      this.#interrupt(move.type);
      return true;
    }
    const { model } = stage;
    if (!model) return false;
    stage.model = undefined;
    if (move.type === 'modelFails')
      model.reject(new ModelError(move.retryable ? 'server' : 'badRequest', 'It failed.'));
    else {
      const calls = move.calls.map((call) => ({ ...call, id: idOf(this.#callsSent++) }));
      model.resolve(calls.length > 0 ? { calls } : { text: 'A scripted answer.' });
    }
    return true;
  }

  #moveCall(move: Extract<Move, { call: number }>, thread: Thread): boolean {
    const stage = this.#stage;
    const ref = everyCall(thread).find(({ id }) => id === idOf(move.call))?.ref;
    const open = callsOf(thread).find((call) => call.ref === ref);
    if (move.type === 'approve' || move.type === 'deny') {
      if (stage.isDriving || !open || !isAsking(open)) return false;
      const [id, { approve, deny }] = [requestId(open), stage.thread];
      stage.drive((options) => (move.type === 'approve' ? approve(id, options) : deny(id, undefined, options)));
      return true;
    }
    if (move.type === 'resolve') {
      const doubt = openDoubts(thread).find((candidate) => candidate.ref === ref);
      if (stage.isDriving || !doubt) return false;
      stage.drive((options) => stage.thread.resolve(doubt.id, move.resolution, options));
      return true;
    }
    const gate = take(move.type === 'reconciles' ? stage.searches : stage.tools, ref);
    if (!gate) return false;
    if (move.type === 'reconciles') this.#searched.set(ref ?? '', move.call);
    else this.#searched.delete(ref ?? '');
    if (move.type === 'returns' || move.type === 'reconciles') gate.resolve(move.text);
    else if (move.type === 'timesOut') stage.timeOut(ref);
    else gate.reject(move.type === 'fails' ? new ToolError('It failed.') : new Error('It broke.'));
    return true;
  }
}

/** Takes a script through the running agent, with its real schemas, policy and limits, but never its model, tools or store. */
export async function play<Context>(
  agent: Pick<Agent<Context, never>, 'options'>,
  script: RunScript<Context>,
): Promise<Played<Context>> {
  return playInto(memory(), agent, script);
}

/** Plays a script, and leaves its thread in an empty store, under `THREAD_ID`. */
export async function playInto<Context>(
  store: Store,
  agent: Pick<Agent<Context, never>, 'options'>,
  script: RunScript<Context>,
): Promise<Played<Context>> {
  if (!Array.isArray(script?.moves)) {
    throw new TypeError('play() takes a script with `moves`, such as the `script` of a violation or of a path.');
  }
  // No toolset's real tools may run, so they are listed once and stood in for like the rest.
  const options = { ...agent.options, tools: await toolsOf(agent.options), toolsets: undefined };
  return new Player(options as AgentOptions, script, store).play() as Promise<Played<Context>>;
}
