// The parts from which the keys of agent.yaml are described.
import { z } from 'zod';
import { expected, expectedMapping, mapping } from '../written-files.ts';

/** A mapping whose keys are the user's own. */
export const named = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value, { error: expectedMapping });

/** A key with nothing after it is unset. */
function withoutEmptyValues(value: unknown): unknown {
  if (typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value ?? {}).filter(([, item]) => item !== null && item !== ''));
}

/** A mapping whose keys may be left empty. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.preprocess(withoutEmptyValues, mapping(shape));

export const text = z.string('expected text').optional();
export const flag = z.boolean({ error: expected('true or false') }).optional();
export const count = z
  .int({ error: expected('a whole number above 0') })
  .positive()
  .optional();
export const amount = z
  .number({ error: expected('a number above 0') })
  .positive()
  .optional();
export const zeroOrMore = z.number({ error: expected('a number, 0 or more') }).nonnegative();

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
