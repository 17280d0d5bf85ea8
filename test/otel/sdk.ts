import { context, metrics, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  AggregationTemporality,
  InMemoryMetricExporter,
  MeterProvider,
  PeriodicExportingMetricReader,
} from '@opentelemetry/sdk-metrics';
import { InMemorySpanExporter, SimpleSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import { expect, onTestFinished } from 'vitest';

/** The real SDK, exporting to memory for one test. The test fails if it leaves a span open. */
export function startSdk(options = {}) {
  const exporter = new InMemorySpanExporter();
  const open = new Set();
  const census = {
    onStart: (span) => open.add(span),
    onEnd: (span) => open.delete(span),
    forceFlush() {},
    shutdown() {},
  };
  const reader = new PeriodicExportingMetricReader({
    exporter: new InMemoryMetricExporter(AggregationTemporality.CUMULATIVE),
  });
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  trace.setGlobalTracerProvider(
    new TracerProvider({ spanProcessors: [census, new SimpleSpanProcessor({ exporter })], ...options }),
  );
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  onTestFinished(async () => {
    for (const api of [context, trace, metrics]) api.disable();
    await reader.shutdown();
    expect([...open].map(({ name }) => name)).toEqual([]);
  });

  const spans = (prefix = '') => exporter.getFinishedSpans().filter(({ name }) => name.startsWith(prefix));
  const allMetrics = async () =>
    (await reader.collect()).resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
  const metric = async (name) => (await allMetrics()).find(({ descriptor }) => descriptor.name === name);
  const pathOf = (span) => {
    const parent = spans().find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId);
    return parent ? `${pathOf(parent)} > ${span.name}` : span.name;
  };
  return {
    open,
    spans,
    metric,
    /** Each span with its ancestors, in the order that they ended. */
    paths: () => spans().map(pathOf),
    events: (name) =>
      spans().flatMap(({ events }) =>
        events.filter((event) => event.name === `agentchart.${name}`).map(({ attributes }) => attributes),
      ),
    points: async (name) =>
      (await metric(name))?.dataPoints.map(({ attributes, value }) => [attributes, value.count ?? value]),
    everything: async () =>
      JSON.stringify([
        spans().map(({ name, attributes, events, status }) => [name, attributes, events, status]),
        await allMetrics(),
      ]),
  };
}

export const errorsOf = (spans) => spans.map(({ attributes }) => attributes['error.type']);
export const inSpan = (name, work = () => {}) =>
  trace.getTracer('test').startActiveSpan(name, (span) => Promise.try(work).finally(() => span.end()));
