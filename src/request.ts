// One attempt at one request to the model in use.
import type { Context, EventOf, Failure, MachineEvent } from '../machines/events.ts';
import type { Usage } from '../machines/messages.ts';
import type { Health } from './breaker.ts';
import { isNamed, messageOf } from './errors.ts';
import { type Model, ModelError, type ModelRequest, type Reply, type ReplyHooks } from './model.ts';
import type { Run } from './run.ts';
import type { Task } from './task.ts';
import { admit } from './traffic.ts';

type Reader = {
  /** The reply's text goes to the run's listeners. */
  isShown?: boolean;
  onCall?: ReplyHooks['onCall'];
  /** The event for a whole reply. It may throw a `ModelError`. */
  read(reply: Reply, usage: Usage): MachineEvent;
};

const count = (value: unknown): number => (Number.isFinite(value) ? Math.max(value as number, 0) : 0);

function usageOf({ prices }: Model, given: Reply['usage']): Usage {
  const inputTokens = count(given?.inputTokens);
  const outputTokens = count(given?.outputTokens);
  const cachedTokens = count(given?.cachedTokens);
  const cacheWriteTokens = count(given?.cacheWriteTokens);
  const { input = 0, output = 0, cachedInput = input, cacheWrite = input } = prices ?? {};
  const uncached = count(inputTokens - cachedTokens - cacheWriteTokens);
  const cost =
    (uncached * input + cachedTokens * cachedInput + cacheWriteTokens * cacheWrite + outputTokens * output) / 1e6;
  return {
    inputTokens,
    outputTokens,
    cachedTokens,
    cacheWriteTokens,
    reasoningTokens: count(given?.reasoningTokens),
    cost,
  };
}

function failureOf(error: unknown): Failure {
  const message = messageOf(error);
  if (!isNamed(error, 'ModelError')) return { code: 'model', message, retryable: false };
  const { code, retryable, retryAfterMs } = error as ModelError;
  return retryAfterMs === undefined ? { code, message, retryable } : { code, message, retryable, retryAfterMs };
}

/** Hears one reply as it streams. */
class Listener implements ReplyHooks {
  heardAt: number;
  hasHeard = { text: false, reasoning: false };
  onCall: ReplyHooks['onCall'];
  #run: Run;
  #task: Task;
  #isShown: boolean;

  constructor(run: Run, task: Task, { isShown = false, onCall = () => {} }: Reader) {
    this.#run = run;
    this.#task = task;
    this.#isShown = isShown;
    this.onCall = onCall;
    this.heardAt = run.clock.now();
  }

  get signal(): AbortSignal {
    return this.#task.signal;
  }

  onActivity = (): void => {
    this.heardAt = this.#run.clock.now();
  };
  onText = (text: string): void => this.#hear('text', text);
  onReasoning = (text: string): void => this.#hear('reasoning', text);

  #hear(type: 'text' | 'reasoning', text: string): void {
    this.hasHeard[type] = true;
    this.onActivity();
    if (text && this.#isShown && !this.#task.ended) this.#run.emit({ type, text });
  }
}

function watchForSilence(run: Run, task: Task, listener: Listener): void {
  const { idleTimeoutMs } = run.setup.limits;
  const left = listener.heardAt + idleTimeoutMs - run.clock.now();
  if (left > 0) task.after(left, () => watchForSilence(run, task, listener));
  else {
    const failure = failureOf(new ModelError('idle', `The model was silent for ${idleTimeoutMs} ms.`));
    task.finish({ type: 'model.failed', failure }, true);
  }
}

/** Failures that are the provider's, whatever was asked. Any other shows that it answers. */
const OUTAGES = ['network', 'server', 'idle', 'rateLimit', 'quota'];

function healthAfter(event: MachineEvent | undefined): Health {
  if (event?.type !== 'model.failed') return event && event.type !== 'run.broke' ? 'up' : undefined;
  if (event.failure.code === 'circuitOpen') return undefined;
  return OUTAGES.includes(event.failure.code) ? 'down' : 'up';
}

/** Asks the model, and ends the task with what `reader` makes of the reply, or with `model.failed`. */
export async function request(
  run: Run,
  task: Task,
  thread: Context,
  asked: ModelRequest,
  reader: Reader,
): Promise<void> {
  const model = run.setup.models[thread.model] as Model;
  // With nowhere else to go, trying is better than failing.
  const hasBreaker = model.breaker !== false && thread.model + 1 < run.setup.models.length;
  if (hasBreaker || model.throttle) {
    const queued = { type: 'queued', model: model.id } as const;
    if (!(await admit(run, task, { target: model, hasBreaker, queued, healthAfter }))) {
      const failure = failureOf(new ModelError('circuitOpen', `Model "${model.id}" keeps failing, and was not asked.`));
      task.finish({ type: 'model.failed', failure });
    }
  }
  if (!task.ended) run.emit({ type: 'request', provider: model.provider, model: model.id, request: asked });
  if (task.ended) return;

  const listener = new Listener(run, task, reader);
  watchForSilence(run, task, listener);
  let reply: Reply | undefined;
  try {
    reply = await run.enter(() => model.reply(asked, listener));
    if (!listener.hasHeard.reasoning && reply.reasoning) listener.onReasoning(reply.reasoning);
    if (!listener.hasHeard.text && reply.text) listener.onText(reply.text);
    task.finish(reader.read(reply, usageOf(model, reply.usage)));
  } catch (error) {
    const event: EventOf<'model.failed'> = { type: 'model.failed', failure: failureOf(error) };
    const used = reply?.usage ?? (error as ModelError | undefined)?.usage;
    if (used) event.usage = usageOf(model, used);
    if (event.failure.code === 'truncated' && reply?.text) event.text = reply.text.toWellFormed();
    task.finish(event, true);
  }
}
