import {
  type Attributes,
  type Context,
  type Histogram,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';

/** Why an operation failed. `code` is one of a few words. `message` is content, so it is given only when asked for. */
export type Fault = { code: string; message?: string };

type Opening = {
  operation: 'invoke_agent' | 'chat' | 'execute_tool';
  /** The agent, model or tool. */
  subject: string | undefined;
  /** For both the span and the metrics, so each has few values. */
  labels: Attributes;
  /** For the span alone. */
  details: Attributes;
  duration: Histogram;
};

/** Unlike a span, a metric would keep a label that has no value. */
export function defined(attributes: Attributes): Attributes {
  const kept: Attributes = {};
  for (const key in attributes) if (attributes[key] !== undefined) kept[key] = attributes[key];
  return kept;
}

/** A span, and the measurement of how long it took, which is made even if the span is not sampled. */
export class Operation {
  span: Span;
  labels: Attributes;
  /** The context in which this span is the parent. */
  inside: Context;
  #duration: Histogram;
  #startedAt = performance.now();

  constructor(tracer: Tracer, parent: Context, { operation, subject, labels, details, duration }: Opening) {
    this.labels = defined({ 'gen_ai.operation.name': operation, ...labels });
    this.span = tracer.startSpan(
      subject ? `${operation} ${subject}` : operation,
      { kind: operation === 'chat' ? SpanKind.CLIENT : SpanKind.INTERNAL, attributes: { ...this.labels, ...details } },
      parent,
    );
    this.inside = trace.setSpan(parent, this.span);
    this.#duration = duration;
  }

  /** Since it began. */
  get seconds(): number {
    return (performance.now() - this.#startedAt) / 1000;
  }

  end(fault?: Fault, moreLabels?: Attributes): void {
    const outcome = defined({ ...moreLabels, 'error.type': fault?.code });
    this.#duration.record(this.seconds, { ...this.labels, ...outcome }, this.inside);
    if (fault) this.span.setStatus({ code: SpanStatusCode.ERROR, message: fault.message });
    this.span.setAttributes(outcome).end();
  }
}
