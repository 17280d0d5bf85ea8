// What a case may say. It is strict, because a check that is misspelt or empty would pass for ever.
import { z } from 'zod';
import { chart } from '../../machines/chart.ts';
import { expected, faultsOf, mapping } from '../written-files.ts';
import type { Judge } from './judge.ts';

const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Takes a short form too. A union would do so, but could not say what is wrong within either form. */
const shortened = <Short, Long extends z.ZodType>(expand: (value: unknown) => unknown, long: Long) =>
  z.preprocess(expand, long) as z.ZodType<z.output<Long>, z.input<Long> | Short>;

const list = <Item extends z.ZodType>(item: Item, least = 1) =>
  shortened<z.input<Item>, z.ZodArray<Item>>(
    (value) => (Array.isArray(value) || value == null ? value : [value]),
    z.array(item, { error: expected('one or more values') }).min(least, 'expected one or more values'),
  );

const oneOf = <const Names extends readonly string[]>(names: Names) =>
  z.enum(names, `expected one of: ${names.join(', ')}`);

// YAML reads 1.50 as 1.5 and 007 as 7, so a number is not taken for text.
const text = z
  .string({ error: (issue) => expected(issue.input == null ? 'text' : 'text. Put it in quotes')(issue) })
  .regex(/\S/, 'expected text, and found nothing');
const notEmpty = (value: unknown): boolean => !isMapping(value) || Object.keys(value).length > 0;
const EMPTY = 'it is empty, so it checks nothing';
const most = z.number({ error: expected('a number above 0') }).positive();

const pattern = text.check((given) => {
  try {
    new RegExp(given.value, 'u');
  } catch (error) {
    given.issues.push({ code: 'custom', input: given.value, message: (error as Error).message });
  }
});

const answer = shortened<string | string[], ReturnType<typeof answerChecks>>(
  (value) => (isMapping(value) || value == null ? value : { contains: value }),
  answerChecks(),
);
function answerChecks() {
  return mapping({ contains: list(text), lacks: list(text), matches: list(pattern), equals: text })
    .partial()
    .refine(notEmpty, { error: EMPTY, when: ({ issues }) => issues.length === 0 });
}

const CALL_STATUSES = ['ok', 'error', 'invalid', 'denied', 'skipped', 'duplicate', 'unknown', 'pending'] as const;
const callChecks = mapping({
  tool: text,
  args: z.record(z.string(), z.json(), { error: expected('names and values') }).optional(),
  status: oneOf(CALL_STATUSES).optional(),
});
const call = shortened<string, typeof callChecks>(
  (value) => (typeof value === 'string' ? { tool: value } : value),
  callChecks,
);

// No run of an eval rests in the other two.
const state = oneOf(Object.keys(chart.states).filter((name) => name !== 'start' && name !== 'recover'));

const expectation = mapping({
  status: oneOf(['done', 'waiting', 'stopped', 'failed']),
  waitsFor: list(call),
  answer,
  output: z.json().refine((value) => value !== null && notEmpty(value), EMPTY),
  calls: list(call),
  onlyCalls: list(call, 0),
  noCalls: list(call),
  states: list(state),
  noStates: list(state),
  maxSteps: most,
  maxTokens: most,
  maxCost: most,
  judge: list(z.custom<string | Judge>((value) => ['string', 'function'].includes(typeof value), 'expected a name')),
}).partial();

const byTool = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value, 'expected "tool: value" lines');

const settings = {
  owner: text,
  context: z.unknown(),
  results: byTool(z.unknown()),
  errors: byTool(text),
  real: list(text, 0),
  approve: list(text, 0),
  deny: list(text, 0),
  answers: byTool(z.json()),
  data: z.unknown(),
};

const oneCase = mapping({
  name: text,
  input: list(text),
  expect: expectation.refine(notEmpty, { error: EMPTY, when: ({ issues }) => issues.length === 0 }),
  ...z.object(settings).partial().shape,
});
const suite = mapping({
  defaults: mapping({ ...settings, expect: expectation })
    .partial()
    .optional(),
  cases: z.array(z.unknown(), { error: expected('a list of cases') }).min(1, 'expected one or more cases'),
});

/** A case as it is written. */
export type CaseInput = z.input<typeof oneCase>;
/** Cases, perhaps with settings that they share. */
export type Cases =
  | readonly CaseInput[]
  | {
      defaults?: z.input<typeof suite>['defaults'];
      cases: readonly (Omit<CaseInput, 'expect'> & Partial<CaseInput>)[];
    };
/** A case with its defaults filled in and its short forms written out. */
export type Case = z.output<typeof oneCase>;
export type CallCheck = z.output<typeof call>;

const LISTED_FAULTS = 20;

/** Throws all the faults at once, so that one look mends them. */
export function refuse(faults: string[]): void {
  const more = faults.length > LISTED_FAULTS ? [`And ${faults.length - LISTED_FAULTS} more.`] : [];
  if (faults.length > 0) throw new TypeError([...faults.slice(0, LISTED_FAULTS), ...more].join('\n'));
}

/** A setting with nothing after it is unset. An expectation like that is refused. */
const withoutBlanks = (value: unknown): unknown =>
  isMapping(value)
    ? Object.fromEntries(Object.entries(value).filter(([, item]) => item != null && item !== ''))
    : value;

function withDefaults(given: unknown, defaults: Record<string, unknown>): unknown {
  if (!isMapping(given)) return given;
  const merged = { ...defaults, ...given };
  for (const key of ['expect', 'results', 'errors', 'answers']) {
    if (isMapping(defaults[key]) && isMapping(given[key])) merged[key] = { ...defaults[key], ...given[key] };
  }
  return merged;
}

/** Checks the cases' form, or throws what is wrong and where. `placeOf` says where in a file a case is. */
export function readCases(given: unknown, placeOf?: (at: number) => string | undefined): Case[] {
  const whole = isMapping(given) ? { ...given, defaults: withoutBlanks(given.defaults ?? {}) } : { cases: given };
  const { data, error } = suite.safeParse(whole);
  if (error) refuse(faultsOf(error));
  const faults: string[] = [];
  const names = new Set<string>();
  const cases = (data?.cases ?? []).flatMap((raw, at) => {
    const name = isMapping(raw) && typeof raw.name === 'string' ? `case "${raw.name}"` : `case ${at + 1}`;
    const where = [placeOf?.(at), name].filter(Boolean).join(', ');
    const parsed = oneCase.safeParse(withDefaults(withoutBlanks(raw), data?.defaults ?? {}));
    if (parsed.error) faults.push(...faultsOf(parsed.error, where));
    else if (names.size === names.add(parsed.data.name).size) faults.push(`${where}: an earlier case has this name.`);
    return parsed.data ?? [];
  });
  refuse(faults);
  return cases;
}
