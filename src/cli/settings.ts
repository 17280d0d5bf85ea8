// The parts from which the keys of agent.yaml are described.
import { z } from 'zod';

export const NOT_A_MAPPING = 'expected lines of the form "key: value"';

/** A key with nothing after it is unset. */
function withoutEmptyValues(value: unknown): unknown {
  if (typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value ?? {}).filter(([, item]) => item !== null && item !== ''));
}

/** A mapping that refuses a key it does not know, and lists those it does. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const error = (issue: z.core.$ZodRawIssue): string =>
    issue.code === 'unrecognized_keys'
      ? `unknown key "${issue.keys.join('", "')}". Choose from: ${Object.keys(shape).join(', ')}`
      : NOT_A_MAPPING;
  return z.preprocess(withoutEmptyValues, z.strictObject(shape, { error }));
}

export const text = z.string('expected text').optional();
export const flag = z.boolean('expected true or false').optional();
export const count = z.int('expected a whole number above 0').positive().optional();
export const amount = z.number('expected a number above 0').positive().optional();
export const zeroOrMore = z.number('expected a number, 0 or more').nonnegative();

export const limitsSection = section({
  maxSteps: count,
  maxToolCalls: count,
  noProgress: count,
  maxTokens: count,
  maxCost: amount,
  contextWindow: count,
  timeoutMs: amount,
  toolTimeoutMs: amount,
  idleTimeoutMs: amount,
  approvalTimeoutMs: amount,
});
