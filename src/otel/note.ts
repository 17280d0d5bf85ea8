// The note that a run keeps of its latest span. It is a W3C `traceparent`, whichever propagator the program uses.
import { isSpanContextValid, type SpanContext } from '@opentelemetry/api';

export function noteOf(span: SpanContext): string | undefined {
  const flags = span.traceFlags.toString(16).padStart(2, '0');
  return isSpanContextValid(span) ? `00-${span.traceId}-${span.spanId}-${flags}` : undefined;
}

export function spanOf(note: unknown): SpanContext | undefined {
  const [, traceId = '', spanId = '', flags = ''] = String(note).split('-');
  const span = { traceId, spanId, traceFlags: Number.parseInt(flags, 16) };
  return isSpanContextValid(span) ? span : undefined;
}
