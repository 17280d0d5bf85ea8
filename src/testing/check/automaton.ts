/*
 * The second reduction. The chart reads closed steps only to count them, and to notice that a run makes no progress.
 * Where the bounds are too small for either to stop a run, snapshots that differ only in those steps are one node, and
 * each transition is worked out once.
 */
import { type AnyActorScope, createActor, type SnapshotFrom } from 'xstate';
import { actions, type Opening } from '../../../machines/actions.ts';
import type { chart } from '../../../machines/chart.ts';
import type { MachineEvent, Settings } from '../../../machines/events.ts';
import { prompted, recovered } from '../../../machines/outcomes.ts';
import { NEW_THREAD } from '../../../machines/thread.ts';
import { callsBefore, type PastCall } from '../../policy.ts';

type Snapshot = SnapshotFrom<typeof chart>;
export type Input = MachineEvent | { type: 'crash' };

export type Node = { id: number; snapshot: Snapshot; edges: Map<string, Edge> };

export type Edge = {
  node: Node;
  /** By each call's place, its status if that changed. */
  statuses: (PastCall['status'] | undefined)[];
  startsCall: boolean;
  /** The chart's transitions that it takes. */
  transitions: unknown[];
};

/** The agent's real chart, with no effect attached. */
export class Automaton {
  root: Node;
  covered = new Set<unknown>();
  #machine: typeof chart;
  #keepsHistory: boolean;
  #nodes = new Map<string, Node>();
  #scope: AnyActorScope;
  #taken: unknown[] = [];
  #startsCall = false;

  constructor(machine: typeof chart, settings: Settings, keepsHistory: boolean) {
    this.#machine = machine.provide({ actions: { begin: actions.begin } });
    this.#keepsHistory = keepsHistory;
    const input: Opening = {
      threadId: '',
      settings,
      thread: NEW_THREAD,
      facts: prompted(NEW_THREAD, '', 'Go.', false),
    };
    // XState's `transition` builds an actor for each call, and cannot say which transitions it took.
    const self = createActor(this.#machine, {
      input,
      inspect: (event) => event.type === '@xstate.microstep' && this.#taken.push(...event._transitions),
    });
    const ignore = (): void => {};
    this.#scope = {
      ...{
        self,
        system: self.system,
        id: '',
        sessionId: '',
        logger: ignore,
        defer: ignore,
        emit: ignore,
        stopChild: ignore,
      },
      actionExecutor: ({ type }) => {
        this.#startsCall ||= type === 'runCall';
      },
    };
    this.root = this.#nodeOf(this.#machine.getInitialSnapshot(this.#scope, input));
  }

  follow(from: Node, input: Input): Edge {
    return from.edges.getOrInsertComputed(JSON.stringify(input), () => {
      const { context } = from.snapshot;
      this.#taken = [];
      this.#startsCall = false;
      const snapshot =
        input.type === 'crash'
          ? this.#restart(from.snapshot)
          : this.#machine.transition(from.snapshot, input, this.#scope);
      const before = callsBefore(context);
      const statuses = callsBefore(snapshot.context).map(({ status }, at) =>
        status === before[at]?.status ? undefined : status,
      );
      return { node: this.#nodeOf(snapshot), statuses, startsCall: this.#startsCall, transitions: this.#taken };
    });
  }

  /** A new process has what the journal holds, and nothing else. */
  #restart({ context }: Snapshot): Snapshot {
    const thread = { ...context, model: 0, failures: 0, failure: null, searched: [], searching: null };
    const input: Opening = { threadId: '', settings: context.settings, thread, facts: recovered(thread) };
    return this.#machine.getInitialSnapshot(this.#scope, input);
  }

  #nodeOf(snapshot: Snapshot): Node {
    for (const transition of this.#taken) this.covered.add(transition);
    const { messages, progress, spent, run: _run, settings: _settings, ...rest } = snapshot.context;
    const last = messages.at(-1);
    const isAnswered = last?.role === 'assistant' && last.calls.length === 0;
    const key = JSON.stringify([
      snapshot.value,
      rest,
      spent.calls,
      isAnswered,
      this.#keepsHistory && [messages, progress, spent],
    ]);
    return this.#nodes.getOrInsertComputed(key, () => ({ id: this.#nodes.size, snapshot, edges: new Map() }));
  }
}
