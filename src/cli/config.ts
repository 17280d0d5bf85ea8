import { parse } from 'yaml';
import { z } from 'zod';
import { blameUser, UsageError } from './exit.ts';
import { readText } from './read-text.ts';

const NOT_A_MAPPING = 'expected lines of the form "key: value"';

/** A key with nothing after it is unset. */
function withoutEmptyValues(value: unknown): unknown {
  if (typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value ?? {}).filter(([, item]) => item !== null && item !== ''));
}

/** A mapping that refuses a key it does not know, and lists those it does. */
function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const error = (issue: z.core.$ZodRawIssue): string =>
    issue.code === 'unrecognized_keys'
      ? `unknown key "${issue.keys.join('", "')}". Choose from: ${Object.keys(shape).join(', ')}`
      : NOT_A_MAPPING;
  return z.preprocess(withoutEmptyValues, z.strictObject(shape, { error }));
}

const text = z.string('expected text').optional();
const flag = z.boolean('expected true or false').optional();
const count = z.int('expected a whole number above 0').positive().optional();
const amount = z.number('expected a number above 0').positive().optional();
const zeroOrMore = z.number('expected a number, 0 or more').nonnegative();

const modelKeys = {
  provider: text,
  model: text,
  baseURL: text,
  keyVariable: text,
  api: z.enum(['chat', 'responses']).optional(),
  stream: flag,
  temperature: zeroOrMore.optional(),
  maxOutputTokens: count,
  toolChoice: z.enum(['auto', 'required', 'none']).optional(),
  providerOptions: z.record(z.string(), z.json(), NOT_A_MAPPING).optional(),
  prices: section({
    input: zeroOrMore,
    output: zeroOrMore,
    cachedInput: zeroOrMore.optional(),
    cacheWrite: zeroOrMore.optional(),
  }).optional(),
};
const modelSection = section(modelKeys);

const toolSection = section({
  timeoutMs: amount,
  retries: z.int('expected a whole number, 0 or more').nonnegative().optional(),
});

const agentKeys = {
  fallbacks: z.array(modelSection, 'expected a list of models').optional(),
  instructions: text,
  limits: section({
    maxSteps: count,
    maxToolCalls: count,
    noProgress: count,
    maxTokens: count,
    maxCost: amount,
    timeoutMs: amount,
    toolTimeoutMs: amount,
    idleTimeoutMs: amount,
    approvalTimeoutMs: amount,
  }).optional(),
  wrapUp: flag,
  store: text,
  tools: z.record(z.string(), toolSection, NOT_A_MAPPING).optional(),
};
const file = section({ ...modelKeys, ...agentKeys });

/** How to reach one model. */
export type ModelSettings = z.infer<typeof modelSection>;

/** The contents of agent.yaml, with the keys that describe the first model gathered under `model`. */
export type Config = Pick<z.infer<typeof file>, keyof typeof agentKeys> & { model?: ModelSettings };

/** Reads agent.yaml, or says what is wrong with it and where. */
export async function loadConfig(path: string): Promise<Config> {
  const source = await readText(path);
  const parsed = file.safeParse(await blameUser(() => parse(source, { merge: true }), `${path} is not valid YAML`));
  if (!parsed.success) {
    const faults = parsed.error.issues.map((issue) => [path, z.core.toDotPath(issue.path), `${issue.message}.`]);
    throw new UsageError(faults.map((parts) => parts.filter(Boolean).join(': ')).join('\n'));
  }
  const entries = Object.entries(parsed.data);
  const { model, rest = [] } = Object.groupBy(entries, ([key]) => (key in modelKeys ? 'model' : 'rest'));
  return { ...Object.fromEntries(rest), ...(model && { model: Object.fromEntries(model) }) };
}
