// An eval's report for a person.
import type { CaseReport, Comparison, Report, Shift, Trial } from '../evals/index.ts';
import { visible } from '../visible.ts';
import { excerpt } from './terminal.ts';

const LABELS = { passed: 'pass', failed: 'FAIL', error: 'ERROR', skipped: 'skip' };
const NAME_CHARS = 100;
const REASONS_SHOWN = 5;
/** Past this, the table leaves out the cases that passed or were skipped. */
const ROWS_SHOWN = 50;

const figure = (value: number): string =>
  value.toLocaleString('en', value < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 1 });
const percent = (share: number): string => `${Math.floor(share * 1000 + 1e-9) / 10}%`;
const nameOf = (name: string): string => excerpt(name, NAME_CHARS);
const isBad = ({ outcome }: CaseReport): boolean => outcome === 'failed' || outcome === 'error';

/** The name comes last, where its width cannot push a column aside. */
function table({ cases, tokens, cost }: Report): string[] {
  const shown = cases.length > ROWS_SHOWN ? cases.filter(isBad) : cases;
  const columns = ['steps', ...(tokens ? ['tokens'] : []), ...(cost ? ['cost'] : [])] as (
    | 'steps'
    | 'tokens'
    | 'cost'
  )[];
  const head = ['', 'passes', ...columns];
  const rows = shown.map((one) => [
    LABELS[one.outcome],
    ...[`${one.passes}/${one.judged}`, ...columns.map((key) => figure(one[key]))].map((cell) =>
      one.judged ? cell : '-',
    ),
  ]);
  const widths = head.map((title, at) =>
    rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), title.length),
  );
  const line = (row: string[], name: string): string =>
    [...row.map((cell, at) => cell[at ? 'padStart' : 'padEnd'](widths[at] ?? 0)), name].join('  ');
  return rows.length === 0
    ? []
    : [line(head, 'case'), ...rows.map((row, at) => line(row, nameOf(shown[at]?.name ?? '')))];
}

const reasonsOf = ({ failures, error }: Trial): string[] =>
  error ? [`no verdict (${error.code}): ${error.message}`] : failures;

function details({ name, outcome, trials }: CaseReport): string[] {
  const reasons = [...Map.groupBy(trials.flatMap(reasonsOf), String)].map(([reason, { length }]) => {
    const lines = reason.split('\n').map(visible).join('\n    ');
    return `  ${lines}${trials.length > 1 ? ` [${length} of ${trials.length} trials]` : ''}`;
  });
  const more = reasons.length > REASONS_SHOWN ? [`  And ${reasons.length - REASONS_SHOWN} more. See --json.`] : [];
  return [`${LABELS[outcome]} ${nameOf(name)}`, ...reasons.slice(0, REASONS_SHOWN), ...more];
}

function changes({ worse, better, costlier, added, missing }: Comparison, { cases }: Report): string[] {
  const shift = ({ name, what, before, now }: Shift): string => {
    const [label, show] = what === 'passRate' ? ['pass rate', percent] : [what, figure];
    return `${nameOf(name)}: ${label} ${show(before)} → ${show(now)}`;
  };
  const groups = {
    Worse: worse.map(shift),
    Costlier: costlier.map(shift),
    Better: better.map(shift),
    'No earlier verdict': added.map(nameOf),
    'Not run now': missing.map(nameOf),
  };
  return [
    ...(worse.length === 0 && cases.every(({ judged }) => judged > 0)
      ? ['No pass rate has fallen since the earlier report.']
      : []),
    ...Object.entries(groups).flatMap(([title, lines]) =>
      lines.length > 0 ? [`${title}:`, ...lines.map((line) => `  ${line}`)] : [],
    ),
  ];
}

function summary({ counts, cases, passK, repeat, stopped, tokens, cost, ms }: Report): string[] {
  const others = { failed: counts.failed, 'with no verdict': counts.error, skipped: counts.skipped };
  const rest = Object.entries(others).flatMap(([label, count]) => (count ? `, ${count} ${label}` : []));
  const spent = [tokens && `${figure(tokens)} tokens`, cost && `cost ${figure(cost)}`, `${(ms / 1000).toFixed(1)} s`];
  const chances = passK.map((chance, at) => `pass^${at + 1} ${percent(chance)}`);
  const shown = chances.filter((_, at) => at < 4 || at === repeat - 1);
  const whole = cases.filter(({ judged }) => judged === repeat).length;
  const scope = whole < cases.length ? ` (of the ${whole} with every trial judged)` : '';
  return [
    ...(stopped ? [stopped === 'outage' ? 'Stopped early: the model keeps failing to reply.' : 'Cancelled.'] : []),
    `${counts.passed} of ${cases.length} passed${rest.join('')} (${spent.filter(Boolean).join(', ')})`,
    ...(repeat > 1 && whole > 0 ? [shown.join(', ') + scope] : []),
  ];
}

export const evalInWords = (report: Report, comparison?: Comparison): string =>
  [
    table(report),
    ...report.cases.filter(isBad).map(details),
    comparison ? changes(comparison, report) : [],
    summary(report),
  ]
    .flatMap((lines) => (lines.length > 0 ? lines.join('\n') : []))
    .join('\n\n');
