import { parse } from 'yaml';
import { z } from 'zod';
import { blameUser, UsageError } from './exit.ts';
import { type FeatureSettings, featureKeys, switchFeatures } from './features/index.ts';
import { readText } from './read-text.ts';
import { amount, count, flag, limitsSection, NOT_A_MAPPING, section, text, zeroOrMore } from './settings.ts';

const trafficKeys = {
  breaker: z
    .union(
      [z.boolean(), section({ failures: count, cooldownMs: amount })],
      'expected true, false, or failures and cooldownMs',
    )
    .optional(),
  throttle: section({ concurrency: count, rate: count, perMs: amount }).optional(),
};

const modelKeys = {
  provider: text,
  model: text,
  baseURL: text,
  keyVariable: text,
  api: z.enum(['chat', 'responses']).optional(),
  stream: flag,
  temperature: zeroOrMore.optional(),
  maxOutputTokens: count,
  contextWindow: count,
  toolChoice: z.enum(['auto', 'required', 'none']).optional(),
  providerOptions: z.record(z.string(), z.json(), NOT_A_MAPPING).optional(),
  prices: section({
    input: zeroOrMore,
    output: zeroOrMore,
    cachedInput: zeroOrMore.optional(),
    cacheWrite: zeroOrMore.optional(),
  }).optional(),
  ...trafficKeys,
};
const modelSection = section(modelKeys);

const toolSection = section({
  approval: flag,
  timeoutMs: amount,
  retries: z.int('expected a whole number, 0 or more').nonnegative().optional(),
  ...trafficKeys,
});

const agentKeys = {
  fallbacks: z.array(modelSection, 'expected a list of models').optional(),
  instructions: text,
  limits: limitsSection.optional(),
  wrapUp: flag,
  store: text,
  tools: z.record(z.string(), toolSection, NOT_A_MAPPING).optional(),
};
const file = z.preprocess(switchFeatures, section({ ...modelKeys, ...agentKeys, ...featureKeys }));

/** How to reach one model. */
export type ModelSettings = z.infer<typeof modelSection>;

/** The contents of agent.yaml, with the keys that describe the first model gathered under `model`. */
export type Config = Pick<z.infer<typeof file>, keyof typeof agentKeys> & { model?: ModelSettings } & FeatureSettings;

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
