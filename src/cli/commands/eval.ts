import { writeFile } from 'node:fs/promises';
import { type Case, type Comparison, compare, type EvalOptions, evaluate, type Report } from '../../evals/index.ts';
import { type Agent, memory, type Store } from '../../index.ts';
import { sqlite } from '../../stores/sqlite.ts';
import { replay } from '../../testing/recording.ts';
import { visibleJson } from '../../visible.ts';
import { importModule, loadChecked } from '../agent-module.ts';
import { assembleAgent, noticeOf } from '../assemble-agent.ts';
import { cancelOnSignal } from '../cancel-on-signal.ts';
import { commandLine, quote } from '../command-line.ts';
import { loadBaseline, loadCases, prepareOut } from '../eval-files.ts';
import type { EvalFlags } from '../eval-flags.ts';
import { evalInWords } from '../eval-report.ts';
import { blameUser, EXIT, UsageError } from '../exit.ts';
import { SUPPORT_AGENT } from '../flags.ts';
import { startStatusLine } from '../status-line.ts';
import { paint, printAnswer, printable, printNote } from '../terminal.ts';
import { viewOnly } from '../view-only.ts';

async function agentOf(flags: EvalFlags): Promise<Agent> {
  const { replay: file } = flags;
  const standIns = { model: file === undefined ? undefined : await blameUser(() => replay(file)), store: memory() };
  if (flags.agent !== SUPPORT_AGENT) return assembleAgent(flags, undefined, standIns);
  // The demo's own ledger is a file, and its earlier refunds would change the verdicts.
  return assembleAgent({ ...flags, agent: undefined }, (await loadChecked(SUPPORT_AGENT)).agent, standIns);
}

function printNotices(agent: Agent, cases: Case[], flags: EvalFlags): void {
  const notice = flags.replay === undefined ? noticeOf(agent, flags) : `The replies come from ${flags.replay}.`;
  if (notice) printNote(paint('dim', printable(notice)));
  const real = new Set(cases.flatMap((one) => one.real ?? []));
  if (real.size > 0) printNote(paint('yellow', printable(`These tools run for real: ${[...real].join(', ')}.`)));
}

async function withProgress(agent: Agent, cases: Case[], options: EvalOptions) {
  let [progress, tenths, bad, printedAt] = [`0/${cases.length * (options.repeat ?? 1)}`, 0, 0, performance.now()];
  using stop = cancelOnSignal();
  using _status = startStatusLine(() => progress);
  const onTrial: EvalOptions['onTrial'] = ({ trial, done, total }) => {
    if (trial.outcome !== 'passed') bad++;
    progress = `${done}/${total} trials${bad > 0 ? `, ${bad} not passed` : ''}`;
    // A log has no status line. It gets at most ten lines, and none from a quick eval.
    if (process.stderr.isTTY || (10 * done) / total < tenths + 1 || performance.now() < printedAt + 2000) return;
    [tenths, printedAt] = [Math.floor((10 * done) / total), performance.now()];
    printNote(progress);
  };
  const report = await blameUser(() => evaluate(agent, cases, { ...options, onTrial, signal: stop.signal }));
  return { report, signalCode: stop.code() };
}

async function storeToKeep({ keep, inspect }: EvalFlags): Promise<Store | undefined> {
  if (keep === undefined) return inspect ? memory() : undefined;
  return blameUser(async () => {
    const store = sqlite(keep);
    await store.list({ limit: 1 });
    return store;
  }, '--keep');
}

/** With `excuses`, a case that failed as often before does not count. */
function exitCodeOf({ cases }: Report, excuses?: Comparison): number {
  const isNews = excuses && new Set([...excuses.worse.map(({ name }) => name), ...excuses.added]);
  if (cases.some(({ name, outcome }) => outcome === 'failed' && (isNews?.has(name) ?? true))) return EXIT.failed;
  return cases.every(({ judged, trials }) => judged === trials.length) ? EXIT.done : EXIT.stopped;
}

async function showFailure({ cases }: Report, agent: Agent, store: Store | undefined, flags: EvalFlags): Promise<void> {
  const trials = cases.flatMap((one) => one.trials);
  const first = (wanted: string) => trials.find(({ outcome, threadId }) => outcome === wanted && threadId);
  const { threadId } = first('failed') ?? first('error') ?? {};
  if (threadId === undefined) return;
  if (flags.inspect && store) {
    const notice = 'These are the trials that did not pass. They can only be looked at.';
    const { showPage } = await import('../show-page.ts');
    await showPage({ agent: viewOnly(store, notice, agent), threadId, notice }, {});
  } else if (store) {
    printNote(`See it with: ${commandLine('inspect', [], { store: flags.keep }, '--thread', quote(threadId))}`);
  } else if (!flags.json) printNote(paint('dim', 'Add --inspect to open the failed cases in the inspector.'));
}

export default async function evalAgent(files: string[], flags: EvalFlags): Promise<number> {
  const { repeat, concurrency, record, replay, out } = flags;
  if (flags.onlyWorse && flags.compare === undefined) throw new UsageError('--only-worse needs --compare.');
  const cases = await loadCases(files, flags);
  const earlier = flags.compare === undefined ? undefined : await loadBaseline(flags.compare);
  const agent = await agentOf(flags);
  const judges = flags.judges === undefined ? undefined : await importModule(flags.judges);
  const keep = await storeToKeep(flags);
  if (out !== undefined) await prepareOut(out, flags);
  printNotices(agent, cases, flags);

  const { report, signalCode } = await withProgress(agent, cases, {
    repeat,
    concurrency,
    judges,
    record,
    replay,
    keep,
  });
  const comparison = earlier && compare(earlier, report);
  if (comparison && flags.only !== undefined) comparison.missing = [];
  const json = (): string => visibleJson({ ...report, comparison }, 2);
  printAnswer(flags.json ? json() : evalInWords(report, comparison));
  if (out !== undefined) await blameUser(() => writeFile(out, `${json()}\n`), `Cannot write ${out}`);
  if (signalCode) return signalCode;
  await showFailure(report, agent, keep, flags);
  return exitCodeOf(report, flags.onlyWorse ? comparison : undefined);
}
