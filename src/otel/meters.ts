// Names, units and buckets follow OpenTelemetry's GenAI conventions 0.1.0. Those under `agentchart.` are our own.
import {
  type Attributes,
  type Counter,
  type Histogram,
  type Meter,
  type MeterProvider,
  metrics,
  ValueType,
} from '@opentelemetry/api';
import type { Usage } from '../../machines/messages.ts';

export const SCOPE = 'agentchart';

const series = (first: number, factor: number, length: number): number[] =>
  Array.from({ length }, (_, at) => first * factor ** at);
const SECONDS = series(0.01, 2, 14);
const RUN_SECONDS = series(0.1, 2, 13);
const CALLS = series(1, 2, 8);
const TOKENS = series(1, 4, 14);

/** The conventions' name for each count, in both span attributes and counters. */
const TOKEN_NAMES = Object.entries({
  inputTokens: 'input_tokens',
  outputTokens: 'output_tokens',
  cachedTokens: 'cache_read.input_tokens',
  cacheWriteTokens: 'cache_write.input_tokens',
  reasoningTokens: 'reasoning.output_tokens',
}) as [keyof Usage, string][];

/** Each is both an event on the run's span and a counter. */
const OCCURRENCES = {
  retry: 'Requests and calls that are tried again',
  fallback: 'Changes to the next model',
  circuit_open: "Requests that a model's breaker turned away",
  queued: 'Requests and calls that waited at a throttle',
  approval: 'Requests to a person, and their answers',
  unknown_outcome: 'Writes that may or may not have happened',
  call_not_run: 'Calls that got a result without running',
  compaction: 'Times that a history was shortened',
};
export type Occurrence = keyof typeof OCCURRENCES;

export class Meters {
  runDuration: Histogram;
  chatDuration: Histogram;
  firstChunk: Histogram;
  toolDuration: Histogram;
  requestsInRun: Histogram;
  callsInRun: Histogram;
  occurrences: Record<Occurrence, Counter>;
  #inputTokens: Histogram;
  #outputTokens: Histogram;
  #totals: [keyof Usage, Counter][];

  constructor(meter: Meter) {
    const histogram = (
      name: string,
      unit: string,
      explicitBucketBoundaries: number[],
      description: string,
    ): Histogram =>
      meter.createHistogram(`gen_ai.${name}`, {
        unit,
        description,
        valueType: unit === 's' ? ValueType.DOUBLE : ValueType.INT,
        advice: { explicitBucketBoundaries },
      });
    const counter = (name: string, unit: string, description: string): Counter =>
      meter.createCounter(name, { unit, description, valueType: ValueType.INT });

    this.runDuration = histogram(
      'invoke_agent.duration',
      's',
      RUN_SECONDS,
      'Duration of a run, until it ends or waits',
    );
    this.chatDuration = histogram('client.inference.duration', 's', SECONDS, 'Duration of a request');
    this.firstChunk = histogram('client.inference.time_to_first_chunk', 's', SECONDS, 'Time to the first chunk');
    this.toolDuration = histogram('execute_tool.duration', 's', SECONDS, 'Duration of a call');
    this.requestsInRun = histogram('invoke_agent.inference_calls', '{inference_call}', CALLS, 'Requests in a run');
    this.callsInRun = histogram('invoke_agent.tool_calls', '{tool_call}', CALLS, 'Calls in a run');
    this.#inputTokens = histogram('client.inference.operation.input_tokens', '{token}', TOKENS, 'Tokens in a request');
    this.#outputTokens = histogram('client.inference.operation.output_tokens', '{token}', TOKENS, 'Tokens in a reply');
    this.#totals = TOKEN_NAMES.map(([key, name]) => [
      key,
      counter(`gen_ai.client.inference.usage.${name}`, '{token}', 'Tokens used'),
    ]);
    this.#totals.push([
      'cost',
      meter.createCounter('agentchart.cost', { description: "Cost, in the unit of the model's prices" }),
    ]);
    const counters = Object.entries(OCCURRENCES).map(([name, text]) => [
      name,
      counter(`agentchart.${name}`, '{event}', text),
    ]);
    this.occurrences = Object.fromEntries(counters);
  }

  /** A count of 0 is one that the provider did not give. */
  recordUsage(usage: Usage, labels: Attributes, errorType?: string): void {
    const withError = errorType ? { ...labels, 'error.type': errorType } : labels;
    if (usage.inputTokens) this.#inputTokens.record(usage.inputTokens, withError);
    if (usage.outputTokens) this.#outputTokens.record(usage.outputTokens, withError);
    const withModality = { ...labels, 'gen_ai.token.modality': 'unknown' };
    for (const [key, total] of this.#totals)
      if (usage[key]) total.add(usage[key], key === 'cost' || key === 'reasoningTokens' ? labels : withModality);
  }
}

export function usageAttributes(usage: Partial<Usage>): Attributes {
  const attributes: Attributes = usage.cost ? { 'agentchart.cost': usage.cost } : {};
  for (const [key, name] of TOKEN_NAMES) if (usage[key]) attributes[`gen_ai.usage.${name}`] = usage[key];
  return attributes;
}

const made = new WeakMap<MeterProvider, Meters>();

/** Looked up for each run, since a meter that was made before the SDK started would stay silent. */
export function currentMeters(): Meters {
  const provider = metrics.getMeterProvider();
  const meters = made.get(provider) ?? new Meters(provider.getMeter(SCOPE));
  made.set(provider, meters);
  return meters;
}
