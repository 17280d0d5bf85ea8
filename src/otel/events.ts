import type { Attributes, Span, Tracer } from '@opentelemetry/api';
import type { Meters, Occurrence } from './meters.ts';
import { defined, type Operation } from './operation.ts';

/** By default the SDK drops a span's oldest events past this many. */
const EVENTS_IN_SPAN = 128;

/** What happens in one part of a run, as span events and counts. */
export class Events {
  #tracer: Tracer;
  #meters: Meters;
  #agent: Operation;
  #name: Attributes;
  #added = 0;
  /** Takes the events that the run's own span has no room for. */
  #overflow: Span | undefined;
  /** Counts wait here until the part is known to have the thread, or each loser of a race would add its own. */
  #held: [Occurrence, Attributes][] | undefined = [];

  constructor(tracer: Tracer, meters: Meters, agent: Operation, name: Attributes) {
    this.#tracer = tracer;
    this.#meters = meters;
    this.#agent = agent;
    this.#name = name;
  }

  add(name: Occurrence | 'state', attributes: Attributes): void {
    if (this.#added > 0 && this.#added % EVENTS_IN_SPAN === 0) {
      this.#overflow?.end();
      this.#overflow = this.#tracer.startSpan('agentchart.events', {}, this.#agent.inside);
    }
    this.#added++;
    (this.#overflow ?? this.#agent.span).addEvent(`agentchart.${name}`, attributes);
  }

  /** `details` are for the event alone. */
  count(name: Occurrence, labels?: Attributes, details?: Attributes): void {
    const all = defined({ ...this.#name, ...labels });
    if (this.#held) this.#held.push([name, all]);
    else this.#meters.occurrences[name].add(1, all);
    this.add(name, defined({ ...labels, ...details }));
  }

  /** The part's first facts are in the journal. */
  confirm(): void {
    for (const [name, labels] of this.#held ?? []) this.#meters.occurrences[name].add(1, labels);
    this.#held = undefined;
  }

  end(): void {
    this.#overflow?.end();
  }
}
