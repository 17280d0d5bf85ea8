import { parseDocument } from 'yaml';
import { z } from 'zod';
import { expected, faultsOf, pasteHint } from '../written-files.ts';
import { blameUser, UsageError } from './exit.ts';
import { type FeatureSettings, featureKeys, switchFeatures } from './features/index.ts';
import { readText } from './read-text.ts';
import { amount, count, flag, limitsSection, named, section, text, zeroOrMore } from './settings.ts';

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
  providerOptions: named(z.json()).optional(),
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
  retries: z
    .int({ error: expected('a whole number, 0 or more') })
    .nonnegative()
    .optional(),
  ...trafficKeys,
});

const agentKeys = {
  fallbacks: z.array(modelSection, 'expected a list of models').optional(),
  instructions: text,
  limits: limitsSection.optional(),
  wrapUp: flag,
  store: text,
  tools: named(toolSection).optional(),
};
const file = z.preprocess(switchFeatures, section({ ...modelKeys, ...agentKeys, ...featureKeys }));

/** How to reach one model. */
export type ModelSettings = z.infer<typeof modelSection>;

/** The contents of agent.yaml, with the keys that describe the first model gathered under `model`. */
export type Config = Pick<z.infer<typeof file>, keyof typeof agentKeys> & { model?: ModelSettings } & FeatureSettings;

/** Reads agent.yaml, or says what is wrong with it and where. */
export async function loadConfig(path: string): Promise<Config> {
  if (/\.[cm]?[jt]s$/i.test(path)) throw new UsageError(`${path} is a module. Give it with --agent.`);
  const source = await readText(path);
  const refusal = (faults: string[]): Error => new UsageError(faults.join('\n') + pasteHint(source));
  const document = parseDocument(source, { merge: true });
  // A warning is an unknown tag, as in `instructions: !Be brief`, which would lose part of a value.
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw refusal([`${path} is not valid YAML: ${fault.message.trimEnd()}`]);
  const parsed = file.safeParse(await blameUser(() => document.toJS(), path));
  if (!parsed.success) throw refusal(faultsOf(parsed.error, path));
  const entries = Object.entries(parsed.data);
  const { model, rest = [] } = Object.groupBy(entries, ([key]) => (key in modelKeys ? 'model' : 'rest'));
  return { ...Object.fromEntries(rest), ...(model && { model: Object.fromEntries(model) }) };
}
