// Rules about calls. Each is an invariant for `check`, and `enforce` makes a policy of them.
import { sameJson } from '../machines/equal.ts';
import type { Json } from '../machines/messages.ts';
import type { PastCall, Permission, Policy } from './policy.ts';

type Asked = Pick<PastCall, 'tool' | 'args'>;

/** A tool's name, or a test of a call. */
export type Match<Context = unknown> = string | ((call: Asked, context: Context) => boolean);

/** Relates only calls that agree on this argument, or on what this function gives. */
export type Relation = { same?: string | ((call: Asked) => Json | undefined) };

export type Rule<Context = unknown> = {
  (run: { calls: PastCall[]; context: Context }): boolean;
  /** The tools that it names, so that `check` can refuse a misspelt one. */
  tools: string[];
  permit(call: Asked, before: () => PastCall[], context: Context): Permission;
};

const matches = <Context>(match: Match<Context>, call: Asked, context: Context): boolean =>
  typeof match === 'string' ? call.tool === match : match(call, context);
const nameOf = (match: Match<never>): string => (typeof match === 'string' ? match : match.name || 'such a call');
const mayHaveHappened = ({ status }: PastCall): boolean =>
  status === 'ok' || status === 'unknown' || status === 'pending';

function rule<Context>(
  name: string,
  [match, earlier = match]: [Match<Context>, Match<Context>?],
  { same }: Relation,
  allows: (related: () => PastCall[]) => boolean | 'ask',
): Rule<Context> {
  const subject = (call: Asked): Json | undefined =>
    typeof same === 'function' ? same(call) : same && call.args[same];
  const title = typeof same === 'string' ? `${name} with the same ${same}` : name;
  const permit: Rule<Context>['permit'] = (call, before, context) => {
    if (!matches(match, call, context)) return 'allow';
    const isRelated = (past: Asked): boolean =>
      matches(earlier, past, context) && sameJson(subject(past), subject(call));
    const answer = allows(() => before().filter((past) => past.status !== 'invalid' && isRelated(past)));
    return answer === 'ask' ? answer : answer ? 'allow' : { deny: `The rule is: ${title}.` };
  };
  const holds = ({ calls, context }: { calls: PastCall[]; context: Context }): boolean =>
    calls.every((call, at) => {
      const permission = permit(call, () => calls.slice(0, at), context);
      return permission === 'allow' || (permission === 'ask' && call.approval !== undefined);
    });
  const tools = [match, earlier].filter((named) => typeof named === 'string');
  return Object.assign(Object.defineProperty(holds, 'name', { value: title }), { tools, permit });
}

/** No such call runs. */
export const never = <Context>(match: Match<Context>): Rule<Context> =>
  rule(`never ${nameOf(match)}`, [match], {}, () => false);

/** Counts the calls that succeeded, are under way or have an unknown outcome. */
export const atMost = <Context>(times: number, match: Match<Context>, relation: Relation = {}): Rule<Context> =>
  rule(
    `at most ${times} of ${nameOf(match)}`,
    [match],
    relation,
    (past) => past().filter(mayHaveHappened).length < times,
  );

/** The earlier call must have succeeded. */
export const onlyAfter = <Context>(
  match: Match<Context>,
  earlier: Match<Context>,
  relation: Relation = {},
): Rule<Context> =>
  rule(`${nameOf(match)} only after ${nameOf(earlier)} has succeeded`, [match, earlier], relation, (past) =>
    past().some(({ status }) => status === 'ok'),
  );

/** The earlier call counts if it succeeded, is under way or has an unknown outcome. */
export const neverAfter = <Context>(
  match: Match<Context>,
  earlier: Match<Context>,
  relation: Relation = {},
): Rule<Context> =>
  rule(
    `${nameOf(match)} never after ${nameOf(earlier)}`,
    [match, earlier],
    relation,
    (past) => !past().some(mayHaveHappened),
  );

/** As a policy, it asks. */
export const onlyWithApproval = <Context>(match: Match<Context>): Rule<Context> =>
  rule(`${nameOf(match)} only with approval`, [match], {}, () => 'ask');

/** A policy that keeps the rules within each thread. The model is told which rule denied a call. */
export function enforce<Context>(...rules: Rule<Context>[]): Policy<Context> {
  return (call) => {
    const answers = rules.map((each) => each.permit(call, () => call.calls, call.context));
    return answers.find((answer) => typeof answer === 'object') ?? (answers.includes('ask') ? 'ask' : 'allow');
  };
}
