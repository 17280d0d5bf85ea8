import { z } from 'zod';
import type { Report } from './report.ts';

/** How one figure of one case has changed. `passRate` runs from 0 to 1, and the others are means. */
export type Shift = { name: string; what: 'passRate' | 'steps' | 'tokens' | 'cost'; before: number; now: number };

/** `worse` and `better` are of pass rates. `added` has the cases with no earlier verdict. */
export type Comparison = { worse: Shift[]; better: Shift[]; costlier: Shift[]; added: string[]; missing: string[] };

/** A live model's use differs a little from run to run. */
const TOLERANCE = 1.2;

const figure = z.number();
const baseline = z.object({
  agentchartEval: z.literal(1),
  cases: z.array(
    z.object({ name: z.string(), passes: figure, judged: figure, steps: figure, tokens: figure, cost: figure }),
  ),
});

/** The part of a report that a comparison reads. */
export type Baseline = z.infer<typeof baseline>;

export function readBaseline(value: unknown): Baseline {
  const { data } = baseline.safeParse(value);
  if (data) return data;
  throw new TypeError("It is not an eval's report. Make one with `agentchart eval --out <file>`.");
}

/** Names what has changed since an earlier report. A trial with no verdict counts neither way. */
export function compare(earlier: Baseline, { cases }: Report): Comparison {
  const rest = new Map(readBaseline(earlier).cases.map((was) => [was.name, was]));
  const found: Omit<Comparison, 'missing'> = { worse: [], better: [], costlier: [], added: [] };
  for (const is of cases) {
    const { name } = is;
    const was = rest.get(name);
    rest.delete(name);
    if (!was?.judged) found.added.push(name);
    if (!was?.judged || !is.judged) continue;
    const [before, now] = [was.passes / was.judged, is.passes / is.judged];
    if (now !== before) found[now < before ? 'worse' : 'better'].push({ name, what: 'passRate', before, now });
    const what = (['cost', 'tokens', 'steps'] as const).find((key) => was[key] > 0 && is[key] > was[key] * TOLERANCE);
    if (what) found.costlier.push({ name, what, before: was[what], now: is[what] });
  }
  return { ...found, missing: [...rest.keys()] };
}
