// A way through the search, as a script and in words.
import type { Happening } from './choices.ts';
import type { Sample } from './samples.ts';
import type { Move } from './script.ts';
import type { Step } from './search.ts';

const RULINGS: Record<string, string> = {
  ask: 'needs approval',
  denied: 'is denied by the policy',
  duplicate: 'was already done',
};
const ENDINGS = { fails: 'fails, with no effect', throws: 'throws', timesOut: 'times out', starts: 'starts' };

export const nameOf = ({ name, args, isInvented }: Sample): string =>
  `${name}(${isInvented ? 'unreadable arguments' : JSON.stringify(args)})`;

/** The steps that lead to this one, and itself. */
export function stepsTo(last: Step | undefined): Step[] {
  const steps: Step[] = [];
  for (let step = last; step; step = step.from.arrival) steps.unshift(step);
  return steps;
}

function inWords(happening: Happening, member: Sample[], asked: Iterator<Sample>): string {
  const call = 'call' in happening ? nameOf(member[happening.call] as Sample) : '';
  switch (happening.type) {
    case 'reply': {
      const calls = happening.calls.map(() => nameOf(asked.next().value));
      return calls.length > 0 ? `the model calls ${calls.join(' and ')}` : 'the model answers';
    }
    case 'modelFails':
      return happening.retryable ? 'the model fails for a moment' : 'the model fails';
    case 'ruled':
      return `${call} ${RULINGS[happening.ruling] ?? 'is invalid'}`;
    case 'returns':
      return `${call} returns ${happening.text}`;
    case 'approve':
    case 'deny':
      return `a person ${happening.type === 'deny' ? 'denies' : 'approves'} ${call}`;
    case 'reconciles':
      return `reconcile finds ${happening.text === undefined ? 'no' : 'the'} result of ${call}`;
    case 'resolve': {
      const { resolution } = happening;
      return `a person says that ${call} ${'result' in resolution ? 'happened' : 'retry' in resolution ? 'may run again' : 'did not happen'}`;
    }
    case 'cancel':
      return `the run is cancelled in ${happening.state}`;
    case 'crash':
      return `the process dies in ${happening.state}, and another resumes`;
    default:
      return `${call} ${ENDINGS[happening.type]}`;
  }
}

export function tell(steps: Step[], member: Sample[]): { trace: string[]; moves: Move[] } {
  const happenings = steps.flatMap(({ choice }) => choice.tell(member));
  const asked = member.values();
  return {
    trace: happenings.map((happening) => inWords(happening, member, asked)),
    moves: happenings.filter((happening) => happening.type !== 'starts' && happening.type !== 'ruled'),
  };
}
