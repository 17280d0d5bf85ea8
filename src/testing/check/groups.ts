/*
 * The first reduction. The chart sees of a call only its tool's traits, its verdict, and whether its name, arguments,
 * key and result equal an earlier call's. Sequences of samples that agree on all that are searched once, as a group,
 * under stand-in names. The real policy is asked about every member, and the group splits where its answers differ.
 */
import { sameJson } from '../../../machines/equal.ts';
import type { CallResult } from '../../../machines/messages.ts';
import { isUnrepeatable, NEW_THREAD, type NewCall, type Traits, type Verdict } from '../../../machines/thread.ts';
import type { Setup } from '../../options.ts';
import type { PastCall } from '../../policy.ts';
import { screen } from '../../screen.ts';
import type { Budget } from './budget.ts';
import type { Sample } from './samples.ts';

/** A group's call as the chart sees it. Its `ref` is its place in the run. */
export type StandIn = { call: NewCall; traits: Traits; text: string; reconciles: boolean };

export type Group = {
  id: number;
  calls: StandIn[];
  members: Sample[][];
  longer?: Group[];
  splits: Map<string, Branch[]>;
};

export type Ruling = 'allow' | 'ask' | CallResult['status'];
export type Branch = { group: Group; ruling: Ruling };

/** What has become of a call so far. */
export type Fate = { status: PastCall['status']; isApproved: boolean };

/** About how many sequences of samples take the memory of one state. */
const MEMBERS_IN_A_STATE = 8;

export const UNREADABLE: CallResult = { status: 'invalid', text: 'Invalid.' };

/** The text of anything but a success is arbitrary, so one stands for all. */
export function pastCall({ name, args, text }: Sample, { status, isApproved }: Fate): PastCall {
  const call: PastCall = { tool: name, args, status };
  if (status !== 'pending') call.result = status === 'ok' ? text : 'It did not succeed.';
  if (isApproved) call.approval = {};
  return call;
}

/** How much of a call the search keeps apart: everything, its equalities, or those only where a write needs them. */
export type Detail = 'all' | 'equalities' | 'least';

/** The groups of one context. */
export class Groups {
  root: Group;
  context: unknown;
  #setup: Setup;
  #samples: Sample[];
  #detail: Detail;
  #budget: Budget;
  #traits = new Map<Sample, Traits>();
  /** Rulings that were made without a look at the earlier calls, and so hold after any. */
  #fixed = [new Map<Sample, Ruling>(), new Map<Sample, Ruling>()] as const;
  #count = 0;

  constructor(setup: Setup, samples: Sample[], context: unknown, detail: Detail, budget: Budget) {
    this.#setup = setup;
    this.#samples = samples;
    this.#detail = detail;
    this.#budget = budget;
    this.context = context;
    this.root = this.#group([], [[]]);
  }

  #group(calls: StandIn[], members: Sample[][]): Group {
    return { id: this.#count++, calls, members, splits: new Map() };
  }

  #screen(sample: Sample, isApproved: boolean, before: () => PastCall[]): Promise<{ verdict: Verdict }> {
    const thread = Object.defineProperty({ ...NEW_THREAD }, 'messages', {
      get() {
        const calls = before().map(({ tool, status, result, ...call }) => ({
          ...call,
          name: tool,
          result: result === undefined ? undefined : { status, text: result },
        }));
        return [{ role: 'assistant', calls }];
      },
    });
    const { name, args, isInvented } = sample;
    const call = { id: '', ref: '', name, args, result: isInvented && UNREADABLE };
    return screen(
      this.#setup,
      thread,
      isApproved ? { ...call, approval: {}, version: this.#setup.toolbox.all.get(name)?.traits.version } : call,
      this.context,
    );
  }

  async #traitsOf(sample: Sample): Promise<Traits> {
    const known = this.#traits.get(sample);
    if (known) return known;
    const {
      result: _result,
      request: _request,
      version: _version,
      ...traits
    } = (await this.#screen(sample, false, () => [])).verdict;
    // Of a call that never runs, the chart asks only whether it was a declared write.
    const isMoot = sample.isInvented && this.#detail === 'least';
    return this.#traits.getOrInsert(sample, isMoot ? { effect: traits.effect === 'write' ? 'write' : 'read' } : traits);
  }

  #standIn(member: Sample[], traits: Traits): StandIn {
    const sample = member.at(-1) as Sample;
    const ref = String(member.length - 1);
    const reconciles = !sample.isInvented && this.#setup.toolbox.all.get(sample.name)?.tool.reconcile !== undefined;
    const ids = { id: ref, ref, ...(sample.isInvented && { result: UNREADABLE }) };
    const { name, args, text } = sample;
    if (this.#detail === 'all') return { call: { ...ids, name, args }, traits, text, reconciles };

    const leavesNoMark = sample.isInvented || (!isUnrepeatable(traits) && traits.key === undefined);
    const isComparable = (other: Sample): boolean => this.#detail !== 'least' || !other.isInvented;
    const first = (isSame: (other: Sample) => boolean): string =>
      this.#detail === 'least' && leavesNoMark
        ? ref
        : String(member.findIndex((other) => other.name === name && isComparable(other) && isSame(other)));
    return {
      call: { ...ids, name: first(() => true), args: { like: first((other) => sameJson(other.args, args)) } },
      traits:
        traits.key === undefined
          ? traits
          : { ...traits, key: first((other) => this.#traits.get(other)?.key === traits.key) },
      text: this.#detail === 'least' ? '' : first((other) => other.text === text && sameJson(other.args, args)),
      reconciles,
    };
  }

  /** The groups that one more call makes of this one. */
  async extend(group: Group): Promise<Group[]> {
    if (group.longer) return group.longer;
    const shapes = new Map<string, Group>();
    for (const sample of this.#samples) {
      const traits = await this.#traitsOf(sample);
      this.#budget.spend(group.members.length / MEMBERS_IN_A_STATE);
      for (const earlier of group.members) {
        const member = [...earlier, sample];
        const standIn = this.#standIn(member, traits);
        shapes
          .getOrInsertComputed(JSON.stringify(standIn), () => this.#group([...group.calls, standIn], []))
          .members.push(member);
      }
    }
    group.longer = [...shapes.values()];
    return group.longer;
  }

  /** Splits a group by what the agent's schemas and policy say of each member's call at `place`. */
  async judge(group: Group, place: number, fates: Fate[]): Promise<Branch[]> {
    const isApproved = fates[place]?.isApproved === true;
    const question = `${place} ${isApproved}`;
    const inHistory = `${question} ${fates.slice(0, place).map((fate) => fate.status + fate.isApproved)}`;
    const known = group.splits.get(question) ?? group.splits.get(inHistory);
    if (known) return known;

    const fixed = this.#fixed[isApproved ? 1 : 0];
    const parts = new Map<Ruling, Sample[][]>();
    let looks = 0;
    for (const member of group.members) {
      const sample = member[place] as Sample;
      let ruling = fixed.get(sample);
      if (!ruling) {
        const looksBefore = looks;
        const { verdict } = await this.#screen(sample, isApproved, () => {
          looks++;
          return member.slice(0, place).map((earlier, at) => pastCall(earlier, fates[at] as Fate));
        });
        ruling = verdict.result?.status ?? (verdict.request ? 'ask' : 'allow');
        if (looks === looksBefore) fixed.set(sample, ruling);
        this.#budget.spend(0);
      }
      parts.getOrInsertComputed(ruling, () => []).push(member);
    }
    const branches = [...parts].map(([ruling, members]) => ({
      ruling,
      group: parts.size === 1 ? group : this.#part(group, members),
    }));
    group.splits.set(looks > 0 ? inHistory : question, branches);
    return branches;
  }

  /** Many histories split a group in the same way, and can then share the work that follows. */
  #part(whole: Group, members: Sample[][]): Group {
    const isSame = (part: Group): boolean =>
      part.members.length === members.length && part.members.every((member, at) => member === members[at]);
    const earlier = [...whole.splits.values()].flat().find(({ group }) => isSame(group));
    return earlier?.group ?? this.#group(whole.calls, members);
  }
}
