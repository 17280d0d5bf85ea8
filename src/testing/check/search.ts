// A breadth-first search, so that the first way found to a state is a shortest one.
import { isRunning } from '../../../machines/calls.ts';
import { callByRef } from '../../../machines/thread.ts';
import { sleep } from '../../clock.ts';
import type { PastCall } from '../../policy.ts';
import type { Automaton, Edge } from './automaton.ts';
import type { Budget } from './budget.ts';
import { BUILT_INS, ENDS } from './built-ins.ts';
import { type Bounds, type Choice, choicesAt, type Position, type Watched } from './choices.ts';
import { type Groups, pastCall } from './groups.ts';
import type { Sample } from './samples.ts';

/** `calls` are those whose tool was entered, in the model's order. One that is still running is `pending`. */
export type Invariant<Context = unknown> = (run: { calls: PastCall[]; context: Context }) => boolean;

export type Step = { from: State; choice: Choice; edge?: Edge; to: State };
export type State = Position & { groups: Groups; arrival?: Step; onward?: Step; next: State[]; entrances: number };

/** Where an invariant first failed, and for which of the group's members. */
export type Breach = { step: Step | undefined; state: State; member: Sample[] };

const UNSEEN: Watched = {
  status: 'pending',
  isApproved: false,
  isCleared: false,
  hasRun: false,
  isFresh: true,
  inside: 0,
};

const spell = (call: Watched): string =>
  `${call.status}${+call.isApproved}${+call.isCleared}${+call.hasRun}${+call.isFresh}${call.inside}`;

export function callsThatRan(calls: Watched[], member: Sample[]): PastCall[] {
  const ran: PastCall[] = [];
  for (const [place, call] of calls.entries()) if (call.hasRun) ran.push(pastCall(member[place] as Sample, call));
  return ran;
}

export class Search {
  states: State[] = [];
  breaches = new Map<string | Invariant, Breach>();
  ran = new Set<Sample>();
  /** The first step of each kind. */
  novel = new Map<string, Step>();
  #automaton: Automaton;
  #bounds: Bounds;
  #invariants: readonly Invariant[];
  #budget: Budget;
  #seen = new Map<Groups, { states: Map<string, State>; runs: Set<string> }>();
  #transitions = new Map<unknown, number>();
  #edges = new Set<Edge>();

  constructor(automaton: Automaton, bounds: Bounds, invariants: readonly Invariant[], budget: Budget) {
    this.#automaton = automaton;
    this.#bounds = bounds;
    this.#invariants = invariants;
    this.#budget = budget;
  }

  async run(contexts: Groups[], onProgress?: (progress: { states: number }) => void): Promise<void> {
    for (const groups of contexts) {
      this.#judge(this.#stateOf({ node: this.#automaton.root, group: groups.root, calls: [], crashes: 0 }, groups));
    }
    let restedAt = performance.now();
    for (const state of this.states) {
      const { onward, abrupt } = await choicesAt(state, state.groups, this.#bounds);
      if (onward.length === 0) this.#breach(ENDS, state);
      for (const choice of [...onward, ...abrupt]) this.#take(state, choice);
      if (performance.now() - restedAt < 100) continue;
      onProgress?.({ states: this.states.length });
      await sleep(0);
      restedAt = performance.now();
    }
    this.#findLoop();
  }

  /** A state that has used a crash can do no more than the same state with that crash in hand. */
  #stateOf({ node, group, calls, crashes }: Position, groups: Groups): State {
    const { states } = this.#seen.getOrInsertComputed(groups, () => ({ states: new Map(), runs: new Set() }));
    const key = `${node.id} ${group.id} ${calls.map(spell)}`;
    const known = states.get(key);
    if (known && known.crashes <= crashes) return known;
    const state: State = {
      node,
      group,
      calls,
      crashes,
      groups,
      arrival: undefined,
      onward: undefined,
      next: [],
      entrances: 0,
    };
    // Nothing follows the end of a run, so there is no need to keep it.
    if (node.snapshot.status === 'done') return state;
    this.#budget.spend(1);
    states.set(key, state);
    this.states.push(state);
    return state;
  }

  #take(from: State, choice: Choice): void {
    const { input, group = from.group, changes } = choice;
    const edge = input && this.#automaton.follow(from.node, input);
    const node = edge?.node ?? from.node;
    const calls = group.calls.map(({ call: { ref } }, place): Watched => {
      const call = { ...(from.calls[place] ?? UNSEEN), ...changes?.[place] };
      const open = callByRef(node.snapshot.context, ref);
      call.status = edge?.statuses[place] ?? call.status;
      if (!open || !isRunning(open) || open.attempt !== call.inside) call.inside = 0;
      // Only a call that may still start needs these.
      if (call.status !== 'pending' && call.status !== 'unknown') call.isCleared = call.isFresh = false;
      return call;
    });
    const crashes = from.crashes + (input?.type === 'crash' ? 1 : 0);
    const count = this.states.length;
    const to = this.#stateOf({ node, group, calls, crashes }, from.groups);
    const step: Step = { from, choice, edge, to };
    const isEnd = node.snapshot.status === 'done';
    from.onward ??= step;
    if (to.crashes === crashes && !isEnd) {
      from.next.push(to);
      to.entrances++;
    }
    for (const name in BUILT_INS) if (!BUILT_INS[name]?.(step)) this.#breach(name, to, step);
    if (this.states.length > count || isEnd) {
      to.arrival = step;
      this.#judge(to);
    }
    if (!edge || this.#edges.has(edge)) return;
    this.#edges.add(edge);

    const taken = edge.transitions.map((each) => this.#transitions.getOrInsert(each, this.#transitions.size));
    this.novel.getOrInsert(
      `${input?.type} ${from.node.snapshot.value} ${taken} ${edge.statuses.filter(Boolean)}`,
      step,
    );
  }

  /** Tries the user's invariants on every member, once for each thing that can have become of its calls. */
  #judge(state: State): void {
    const { group, groups, calls } = state;
    const { runs } = this.#seen.get(groups) as { runs: Set<string> };
    const key = `${group.id} ${calls.map((call) => (call.hasRun ? call.status + call.isApproved : ''))}`;
    if (runs.has(key)) return;
    runs.add(key);
    for (const [place, { inside }] of calls.entries()) {
      if (inside) for (const member of group.members) this.ran.add(member[place] as Sample);
    }
    const unbroken = this.#invariants.filter((invariant) => !this.breaches.has(invariant));
    for (const member of unbroken.length > 0 ? group.members : []) {
      const run = { calls: callsThatRan(calls, member), context: groups.context };
      for (const invariant of unbroken) {
        const holds: unknown = invariant(run);
        if (holds === false) this.#breach(invariant, state, state.arrival, member);
        else if (holds !== true) throw new TypeError(`An invariant must give true or false, not ${String(holds)}.`);
      }
    }
    this.#budget.spend(0);
  }

  #breach(invariant: string | Invariant, state: State, step = state.arrival, member = state.group.members[0]): void {
    this.breaches.getOrInsert(invariant, { step, state, member: member as Sample[] });
  }

  /** Takes away the states that nothing leads to, until only a loop can be left. */
  #findLoop(): void {
    const free = this.states.filter((state) => state.entrances === 0);
    for (const state of free) for (const next of state.next) if (--next.entrances === 0) free.push(next);
    const looping = this.states.find((state) => state.entrances > 0);
    if (looping) this.#breach(ENDS, looping);
  }
}
