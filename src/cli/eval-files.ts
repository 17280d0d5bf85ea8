// The files that `eval` reads and writes. Each is tried before any model is paid.
import { existsSync, statSync } from 'node:fs';
import { access, constants, mkdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { type Baseline, readBaseline } from '../evals/compare.ts';
import { type Case, parseCases } from '../evals/index.ts';
import type { EvalFlags } from './eval-flags.ts';
import { blameUser, UsageError } from './exit.ts';
import { SUPPORT_AGENT } from './flags.ts';
import { readText } from './read-text.ts';

const SUPPORT_CASES = join(import.meta.dirname, '../../tools/demo/support/cases.yaml');
/** A report holds every answer, so it is far longer than its cases. */
const REPORT_MIB = 256;

export async function loadCases(named: string[], { agent, only }: EvalFlags): Promise<Case[]> {
  if (named.length === 0 && agent !== SUPPORT_AGENT) {
    throw new UsageError(
      `Name a YAML or JSONL file of cases. For an example: agentchart eval --agent ${SUPPORT_AGENT}`,
    );
  }
  let cases: Case[] = [];
  for (const file of named.length > 0 ? named : [SUPPORT_CASES]) {
    const [text, format] = [await readText(file), /\.(jsonl|ndjson)$/i.test(file) ? 'jsonl' : 'yaml'] as const;
    cases = cases.concat(await blameUser(() => parseCases(text, format), file));
  }
  const chosen = cases.filter(({ name }) => name.toLowerCase().includes(only?.toLowerCase() ?? ''));
  if (chosen.length === 0) throw new UsageError(`--only: no case has "${only}" in its name.`);
  return chosen;
}

export async function loadBaseline(file: string): Promise<Baseline> {
  const text = await readText(file, undefined, REPORT_MIB);
  return blameUser(() => readBaseline(JSON.parse(text)), `Cannot compare with ${file}`);
}

/** A slip must not overwrite the cases, the agent or a recording. */
export async function prepareOut(file: string, { record, keep }: EvalFlags): Promise<void> {
  const isOccupied = existsSync(file) && statSync(file).size > 0;
  const isTaken = [record, keep].some((other) => other !== undefined && resolve(other) === resolve(file));
  if (isTaken || (isOccupied && !(await loadBaseline(file).catch(() => false)))) {
    throw new UsageError(`--out: ${file} is not an eval's report, so it will not be replaced. Name another file.`);
  }
  await blameUser(async () => {
    await mkdir(dirname(file), { recursive: true });
    await access(existsSync(file) ? file : dirname(file), constants.W_OK);
  }, `Cannot write ${file}`);
}
