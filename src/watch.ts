import type { AnyActorRef } from 'xstate';
import type { Fact } from '../machines/facts.ts';
import type { JsonObject } from '../machines/messages.ts';
import type { Result } from '../machines/result.ts';
import type { Clock } from './clock.ts';
import type { RunEvent } from './events.ts';
import type { Model } from './model.ts';

/** An effect that is about to start: a state's own, or a call's. */
export type EffectStart = { state: string; call?: { ref: string; tool: string; args: JsonObject } };

/** What a watcher hears of one run. */
export type Watch = {
  /** Every event but `finish`. */
  onEvent?(event: RunEvent): void;
  onFact?(fact: Fact): void;
  /** The journal has grown. With this hook, facts are stored as they happen rather than once a step. */
  onStored?(): void;
  /** Keeps a temporary thread in the store, for the watcher to delete. */
  keeps?: boolean;
  /** The machine has stopped, and its facts are stored. */
  onEnd?(result: Result<unknown>): void;
  /** The effect waits for the promise, if there is one. `signal` aborts if the effect is no longer wanted. */
  hold?(effect: EffectStart, signal: AbortSignal): Promise<void> | undefined;
  /** Calls `enter`, which enters the tool of the call `ref`, or with no `ref` the model. */
  around?<Value>(enter: () => Value, ref?: string): Value;
  clock?: Clock;
};

/** A run as its watchers meet it. They all get the same object. */
export type WatchedRun = {
  threadId: string;
  actor: AnyActorRef;
  isTemporary: boolean;
  models: readonly Model[];
  /** Stores a text with the run's next fact. Whoever loads the run later finds the last one in `run.note`. */
  note(text: string): void;
};

/** Is called as each run starts or goes on in this process, before its actor has a snapshot. */
export type Watcher = (run: WatchedRun) => Watch | undefined;
