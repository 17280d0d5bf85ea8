import type { Attributes, Context, Tracer } from '@opentelemetry/api';
import type { Context as MachineContext } from '../../machines/events.ts';
import type { Fact } from '../../machines/facts.ts';
import type { RunError } from '../../machines/thread.ts';
import type { RunEvent } from '../events.ts';
import type { WatchedRun } from '../watch.ts';
import type { Events } from './events.ts';
import type { Meters } from './meters.ts';
import type { Fault } from './operation.ts';

export type EventOf<Type> = Extract<RunEvent, { type: Type }>;
export type FactOf<Type> = Extract<Fact, { type: Type }>;

/** What the requests and calls of one part share. */
export type Scope = {
  run: WatchedRun;
  tracer: Tracer;
  meters: Meters;
  events: Events;
  /** The context in which the part's span is the parent. */
  parent: Context;
  /** The agent's name, as a label. */
  name: Attributes;
  hasContent: boolean;
};

export const threadIn = ({ run }: Scope): MachineContext => run.actor.getSnapshot().context;

export const faultOf = ({ hasContent }: Scope, { code, message }: RunError): Fault =>
  hasContent ? { code, message } : { code };
