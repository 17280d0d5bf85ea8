/*
 * The first reduction. The chart sees of a call only its tool's traits, its verdict, and whether its name, arguments,
 * key and result equal an earlier call's. Sequences of samples that agree on all that are searched once, as a group,
 * under stand-in names. The real policy is asked about every member, and the group splits where its answers differ.
 */
import { sameJson } from '../../../machines/equal.ts';
import type { CallResult } from '../../../machines/messages.ts';
import { NEW_THREAD, type NewCall, type Traits, type Verdict } from '../../../machines/thread.ts';
import type { Setup } from '../../options.ts';
import type { PastCall } from '../../policy.ts';
import { screen } from '../../screen.ts';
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

export const UNREADABLE: CallResult = { status: 'invalid', text: 'Invalid.' };

/** The text of anything but a success is arbitrary, so one stands for all. */
export function pastCall({ name, args, text }: Sample, { status, isApproved }: Fate): PastCall {
  const call: PastCall = { tool: name, args, status };
  if (status !== 'pending') call.result = status === 'ok' ? text : 'It did not succeed.';
  if (isApproved) call.approval = {};
  return call;
}

/** The groups of one context. `spend` is told of work that the search cannot see. */
export class Groups {
  root: Group;
  context: unknown;
  #setup: Setup;
  #samples: Sample[];
  #reduces: boolean;
  #spend: (members: number) => void;
  #traits = new Map<Sample, Traits>();
  /** Rulings that were made without a look at the earlier calls, and so hold after any. */
  #fixed = [new Map<Sample, Ruling>(), new Map<Sample, Ruling>()] as const;
  #count = 0;

  constructor(setup: Setup, samples: Sample[], context: unknown, reduces: boolean, spend: (members: number) => void) {
    this.#setup = setup;
    this.#samples = samples;
    this.#reduces = reduces;
    this.#spend = spend;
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
    return screen(this.#setup, thread, isApproved ? { ...call, approval: {} } : call, this.context);
  }

  /** The groups that one more call makes of this one. */
  async extend(group: Group): Promise<Group[]> {
    if (group.longer) return group.longer;
    const shapes = new Map<string, Group>();
    for (const [index, sample] of this.#samples.entries()) {
      if (!this.#traits.has(sample)) {
        const { result: _result, request: _request, ...traits } = (await this.#screen(sample, false, () => [])).verdict;
        this.#traits.set(sample, traits);
      }
      const { key, ...traits } = this.#traits.get(sample) as Traits;
      const reconciles = this.#setup.toolbox.all.get(sample.name)?.tool.reconcile !== undefined;
      const kind = this.#reduces ? JSON.stringify([traits, key !== undefined, reconciles, sample.isInvented]) : index;
      this.#spend(group.members.length);
      for (const earlier of group.members) {
        const member = [...earlier, sample];
        const first = (isSame: (other: Sample) => boolean): number =>
          member.findIndex((other) => other.name === sample.name && isSame(other));
        const name = first(() => true);
        const args = first((other) => sameJson(other.args, sample.args));
        const text = first((other) => other.text === sample.text && sameJson(other.args, sample.args));
        const keyed = first((other) => this.#traits.get(other)?.key === key);
        const standIn = (): StandIn => {
          const ref = String(earlier.length);
          const names = this.#reduces
            ? { name: `tool${name}`, args: { args } }
            : { name: sample.name, args: sample.args };
          return {
            call: { id: ref, ref, ...names, ...(sample.isInvented && { result: UNREADABLE }) },
            traits: key === undefined ? traits : { ...traits, key: this.#reduces ? `key${keyed}` : key },
            text: this.#reduces ? `result${text}` : sample.text,
            reconciles,
          };
        };
        shapes
          .getOrInsertComputed(`${kind} ${name} ${args} ${text} ${keyed}`, () =>
            this.#group([...group.calls, standIn()], []),
          )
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
        this.#spend(0);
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
