// Gives the chart an agent's effects.
import { type Actor, type AnyActorLogic, type AnyActorRef, fromCallback, type StateMachine } from 'xstate';
import { beginWith, endWith, type Opening, type Published } from '../machines/actions.ts';
import { chart } from '../machines/chart.ts';
import type { MachineEvent } from '../machines/events.ts';
import type { Fact } from '../machines/facts.ts';
import type { Content, Message } from '../machines/messages.ts';
import { prompted } from '../machines/outcomes.ts';
import type { Result } from '../machines/result.ts';
import { NEW_THREAD, type Thread } from '../machines/thread.ts';
import { expectsContext } from './caller-context.ts';
import { stateEffects } from './effects.ts';
import type { Listeners } from './events.ts';
import { runCall } from './execute.ts';
import { findOutcome } from './find-outcome.ts';
import { mintId } from './ids.ts';
import { readContent, readMessages } from './input.ts';
import type { Setup } from './options.ts';
import { Run, runOf } from './run.ts';

export type MachineInput<Context = unknown, Output = unknown> = Listeners<Output> & {
  prompt?: Content;
  /** An earlier history to go on from. */
  messages?: readonly Message[];
  owner?: string;
  /** A function, because inspectors are sent the input. */
  context?: () => Context | Promise<Context>;
};

/** How `agent.run` and threads hand the machine a run that they have prepared. */
export type PreparedInput = { prepared: () => { run: Run; opening: Opening } };

/** The chart with an agent's effects, and that agent's types. */
export type AgentMachine<Context = unknown, Output = undefined> =
  typeof chart extends StateMachine<
    infer A,
    infer B,
    infer C,
    infer D,
    infer E,
    infer F,
    infer G,
    infer H,
    infer I,
    infer _In,
    infer _Out,
    infer J,
    infer K,
    infer L
  >
    ? StateMachine<A, B, C, D, E, F, G, H, I, MachineInput<Context, Output>, Result<Output>, J, K, L>
    : never;

export function rebuiltContext({ context }: Setup, threadId: string, { owner }: Thread): unknown {
  return context?.({ owner: owner ?? '', threadId });
}

/** The facts that open a thread with no name of its own. */
export function firstFacts(
  setup: Setup,
  input: Pick<MachineInput, 'prompt' | 'messages' | 'owner'> & { context?: unknown },
): Fact[] {
  const hasContext = expectsContext(setup, input.context, input.owner);
  const messages = readMessages(input.messages);
  const opened: Fact = { type: 'thread.opened', seed: { messages, owner: input.owner ?? null } };
  const last = messages.at(-1);
  if (input.prompt !== undefined || !last) {
    return [opened, ...prompted(NEW_THREAD, mintId(), readContent(input.prompt as Content), hasContext)];
  }
  const started: Fact[] = [opened, { type: 'run.started', id: mintId(), hasContext }];
  // Providers refuse, or merely continue, a history that ends in an answer.
  const isAnswered = last.role === 'assistant' && last.calls.length === 0;
  return isAnswered ? [...started, { type: 'note.added', text: 'Take over from here.' }] : started;
}

function bareRun(setup: Setup, input: MachineInput | undefined, threadId: string, earlier?: Run): Run {
  if (input?.context !== undefined && typeof input.context !== 'function') {
    throw new TypeError("The machine's input takes context as a function, since inspectors are sent the input.");
  }
  const { onText, onEvent, context } = input ?? {};
  return new Run(setup, {
    threadId,
    position: 0,
    context: (thread) => (context ? context() : rebuiltContext(setup, threadId, thread)),
    onText,
    onEvent,
    isUnnamed: true,
    earlier: earlier?.closed,
  });
}

function prepare(setup: Setup, input: MachineInput | PreparedInput = {}): { run: Run; opening: Opening } {
  if ('prepared' in input) return input.prepared();
  const threadId = mintId();
  const facts = firstFacts(setup, input);
  return {
    run: bareRun(setup, input, threadId),
    opening: { threadId, settings: setup.settings, thread: NEW_THREAD, facts },
  };
}

/** What XState keeps to itself, and has no public way to do. */
type Inside = { observers: Set<unknown>; _process(event: MachineEvent): void };

function observe(run: Run): void {
  const { actor } = run;
  let last: unknown;
  const tellState = ({ value }: { value: string }): void => {
    if (value !== last) run.emit({ type: 'state', state: value });
    last = value;
  };
  actor.subscribe({
    next: run.isHeard ? tellState : undefined,
    // XState stops no child of an actor whose guard or action threw.
    error(error) {
      void run.close();
      // Listening here must not hide an error that nobody else hears.
      if (!actor._parent && (actor as unknown as Inside).observers.size === 1) throw error;
    },
  });
}

/** Starts with the machine and closes its run when it stops. A second start, or one with no run, is a restore. */
function attend(setup: Setup, actor: AnyActorRef): () => void {
  let run = runOf(actor);
  if (!run || run.isAttended) {
    const { threadId, owner } = actor.getSnapshot().context;
    run = bareRun(setup, (actor as Actor<AnyActorLogic>).options.input, threadId, run).bind(actor, owner);
    run.isRecovering = true;
  }
  run.isAttended = true;
  observe(run);
  // Ahead of the mailbox: what was sent before the start must not meet the snapshot's stale state.
  if (run.isRecovering) (actor as unknown as Inside)._process({ type: 'run.restored' });
  else run.open();
  return () => {
    run.cancelIfLeft();
    void run.close();
  };
}

function withRun<Params>(
  act: (run: Run, params: Params) => void,
): (args: { self: AnyActorRef }, params: Params) => void {
  return ({ self }, params) => {
    const run = runOf(self);
    if (run && !run.isRecovering) act(run, params);
  };
}

const actions = {
  publish: withRun<Published>((run, published) => run.publisher.publish(published)),
  runCall: withRun(runCall),
  findOutcome: withRun(findOutcome),
  ...endWith((self) => runOf(self)?.unstarted),
};

export function machineOf(setup: Setup): typeof chart {
  const begin = beginWith<MachineInput | PreparedInput | undefined>((input, actor) => {
    const { run, opening } = prepare(setup, input);
    const opened = opening.facts.find((fact) => fact.type === 'thread.opened');
    run.bind(actor, opened?.seed.owner ?? opening.thread.owner);
    return opening;
  });
  const machine = chart.provide({
    actors: { attend: fromCallback(({ self }) => attend(setup, self._parent as AnyActorRef)) },
    actions: { ...stateEffects, ...actions, begin },
  });
  // `useActor` takes machines that share a config for one, and would give the first the effects of the second.
  machine.config = { ...machine.config };
  return machine;
}
