import type { CheckReport, Violation } from '../testing/check/check.ts';
import { visible, visibleJson } from '../visible.ts';
import { excerpt } from './terminal.ts';

/** A violation whose context is named by its place in `contexts`. */
type Shown = Violation & { contextIndex?: number };

const CURES = { time: 'Raise --timeout', memory: 'Raise --max-states' };
const STEP_CHARS = 300;

const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

function violationInWords({ invariant, trace, script, contextIndex }: Shown): string[] {
  return [
    `Violated: ${visible(invariant)}`,
    ...trace.map((step, at) => `  ${at + 1}. ${excerpt(step, STEP_CHARS)}`),
    '',
    '  To repeat it in a test:',
    `  await play(agent, { ${contextIndex === undefined ? '' : `context: checks.contexts[${contextIndex}], `}moves: [`,
    ...script.moves.map((move) => `    ${visibleJson(move)},`),
    '  ] });',
    '',
  ];
}

/** The report for a person, with the verdict last. */
export function reportInWords(report: CheckReport & { violations: Shown[] }): string {
  const { bounds, states, transitions, neverRan, violations, stoppedBy, ok } = report;
  return [
    ...violations.flatMap(violationInWords),
    `Bounds: ${counted(bounds.calls, 'call')}, ${bounds.perStep} in one step, ${counted(bounds.crashes, 'crash', 'crashes')}.`,
    `Searched ${counted(states, 'state')}, and took ${transitions.covered} of ${transitions.total} transitions.`,
    neverRan.length > 0 && `Never ran, so nothing is shown about: ${visible(neverRan.join(', '))}.`,
    stoppedBy &&
      `Unfinished: the search ran out of ${stoppedBy}. ${CURES[stoppedBy]}, or use lower bounds or fewer samples.`,
    violations.length > 0 && `${counted(violations.length, 'violation')}.`,
    ok && 'No violation within these bounds.',
  ]
    .filter((line) => typeof line === 'string')
    .join('\n');
}
