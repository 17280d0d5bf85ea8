/** Limits count from the user's last message. Clocks stop while a run waits for a person. */
export type Limits = {
  /** Model replies. 25 by default. */
  maxSteps?: number;
  /** Calls that the model asks for. Ten times `maxSteps` by default. */
  maxToolCalls?: number;
  /** Steps in a row with no new call and result. 3 by default; steps that only fail get two more. */
  noProgress?: number;
  maxTokens?: number;
  /** In the unit of the models' `prices`. */
  maxCost?: number;
  timeoutMs?: number;
  /** 2 minutes by default. */
  toolTimeoutMs?: number;
  /** How long a model may be silent. 5 minutes by default. */
  idleTimeoutMs?: number;
  /** How long a request for a decision stays open. For ever by default. */
  approvalTimeoutMs?: number;
  /** The tokens that a request may have. By default, the model's `contextWindow` if it has one. */
  contextWindow?: number;
};

const DEFAULTS = { maxSteps: 25, noProgress: 3, toolTimeoutMs: 120_000, idleTimeoutMs: 300_000 };
const COUNTS = ['maxSteps', 'maxToolCalls', 'noProgress', 'contextWindow'];
const NAMES = [...COUNTS, 'maxTokens', 'maxCost', 'timeoutMs', 'toolTimeoutMs', 'idleTimeoutMs', 'approvalTimeoutMs'];

export type ResolvedLimits = Limits & typeof DEFAULTS & { maxToolCalls: number };

export function checkLimit(label: string, value: unknown, isCount = false): void {
  if (value === undefined) return;
  if (typeof value === 'number' && value > 0 && (isCount ? Number.isInteger(value) : Number.isFinite(value))) return;
  const shown = typeof value === 'string' ? JSON.stringify(value) : String(value);
  throw new RangeError(`${label} must be a positive ${isCount ? 'whole' : 'finite'} number, not ${shown}.`);
}

export const withoutUndefined = <T extends object>(options: T): T =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as T;

export function resolveLimits(given: Limits = {}): ResolvedLimits {
  for (const [name, value] of Object.entries(given)) {
    if (!NAMES.includes(name)) throw new TypeError(`There is no limit "${name}". Choose from: ${NAMES.join(', ')}.`);
    checkLimit(`limits.${name}`, value, COUNTS.includes(name));
  }
  const limits = { ...DEFAULTS, ...withoutUndefined(given) };
  return { maxToolCalls: limits.maxSteps * 10, ...limits };
}
