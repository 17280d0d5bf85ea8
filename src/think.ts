import { sameJson } from '../machines/equal.ts';
import type { Context, EventOf, Failure } from '../machines/events.ts';
import type { Usage } from '../machines/messages.ts';
import type { NewCall, ReplyText } from '../machines/thread.ts';
import { readArguments } from './arguments.ts';
import { BOUNDS } from './bounds.ts';
import { realClock } from './clock.ts';
import { isNamed, messageOf } from './errors.ts';
import { mintId } from './ids.ts';
import { type Model, ModelError, type ModelRequest, type Reply, type ReplyCall, type ReplyHooks } from './model.ts';
import type { Run } from './run.ts';
import { screen } from './screen.ts';
import type { Task } from './task.ts';
import { textResult } from './tool-result.ts';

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

/** Gives a call our id, and a usable id of the provider's if its own is missing or taken. */
function readCall({ id, name, args: raw }: ReplyCall, taken: Set<string>, isCutOff = false): NewCall {
  const ref = mintId();
  const { args, problem } = isCutOff
    ? { args: {}, problem: 'Not run: the output limit cut this call off. Send a shorter one.' }
    : readArguments(raw);
  const call = {
    id: id && !taken.has(id) ? String(id).toWellFormed() : `call_${ref}`,
    ref,
    name: String(name || 'unnamed').toWellFormed(),
    args,
  };
  taken.add(call.id);
  return problem === undefined ? call : { ...call, result: textResult('invalid', problem) };
}

function readReply(reply: Reply, early: NewCall[], mayCall: boolean): Omit<EventOf<'model.replied'>, 'type' | 'usage'> {
  const { stop, reasoning, opaque } = reply;
  const given = (mayCall && reply.calls) || [];
  const text = (reply.text ?? '').toWellFormed();
  if (given.length > BOUNDS.callsInStep || text.length > BOUNDS.replyChars) {
    const most = `${BOUNDS.callsInStep} calls and ${BOUNDS.replyChars} characters`;
    throw new ModelError('tooLarge', `The reply is past the limit of ${most}.`);
  }
  if (given.length === 0 && stop === 'length') {
    throw new ModelError('truncated', 'The output limit cut the answer off. Raise maxOutputTokens, or ask for less.');
  }
  if (given.length === 0 && stop !== 'paused' && text.trim() === '' && mayCall) {
    throw new ModelError('badReply', 'The model replied with nothing.');
  }
  const taken = new Set<string>();
  const calls = given.map((raw, at) => {
    const call = readCall(raw, taken, stop === 'length' && at === given.length - 1);
    const started = early[at];
    if (!started || call.result || started.name !== call.name || !sameJson(started.args, call.args)) return call;
    taken.add(started.id);
    return started;
  });
  const words: ReplyText = { text };
  if (reasoning) words.reasoning = reasoning.toWellFormed();
  if (opaque) words.opaque = opaque;
  if (stop === 'paused') words.paused = true;
  return { reply: words, calls };
}

function failureOf(error: unknown): Failure {
  const message = messageOf(error);
  if (!isNamed(error, 'ModelError')) return { code: 'model', message, retryable: false };
  const { code, retryable, retryAfterMs } = error as ModelError;
  return retryAfterMs === undefined ? { code, message, retryable } : { code, message, retryable, retryAfterMs };
}

/** Hears one reply as it streams. */
class Listener implements ReplyHooks {
  early: NewCall[] = [];
  heardAt: number;
  hasText = false;
  hasReasoning = false;
  #run: Run;
  #task: Task;
  #offers: Promise<boolean> | undefined;

  constructor(run: Run, task: Task) {
    this.#run = run;
    this.#task = task;
    this.heardAt = run.clock.now();
  }

  get signal(): AbortSignal {
    return this.#task.signal;
  }

  onActivity = (): void => {
    this.heardAt = this.#run.clock.now();
  };

  onText = (text: string): void => {
    this.hasText = true;
    this.#hear('text', text);
  };

  onReasoning = (text: string): void => {
    this.hasReasoning = true;
    this.#hear('reasoning', text);
  };

  #hear(type: 'text' | 'reasoning', text: string): void {
    this.onActivity();
    if (text && !this.#task.ended) this.#run.emit({ type, text });
  }

  // The first call waits a moment: when the reply is about to end, starting early gains nothing.
  onCall = (call: ReplyCall): void => {
    this.#offers ??= new Promise((resolve) => realClock.after(1, () => resolve(true)));
    this.#offers = this.#offers.then((isOpen) => isOpen && this.#offer(call)).catch(() => false);
  };

  /** Reports a checked read. Anything else is a barrier, and nothing after it is reported. */
  async #offer(raw: ReplyCall): Promise<boolean> {
    const run = this.#run;
    if (this.#task.ended || run.thread.wrappingUp) return false;
    if (run.setup.toolbox.all.get(raw.name)?.traits.effect !== 'read') return false;
    const call = readCall(raw, new Set(this.early.map(({ id }) => id)));
    const { verdict, ready } = await screen(run.setup, run.thread, call, await run.context());
    if (!ready || this.#task.ended) return false;
    this.early.push(call);
    this.#task.send({ type: 'call.streamed', call, verdict });
    return true;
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

/** The effect of `think`: one request to one model. */
export async function callModel(run: Run, task: Task, thread: Context): Promise<void> {
  await run.journal.save();
  const { instructions, toolbox, models } = run.setup;
  if (!toolbox.isFixed) await toolbox.refresh();
  const tools = toolbox.offer(toolbox.isFixed ? undefined : await run.context(), thread);
  const model = models[thread.model] as Model;
  const request: ModelRequest = { instructions, messages: thread.messages, tools };
  if (thread.wrappingUp) request.toolChoice = 'none';
  if (!task.ended) run.emit({ type: 'request', provider: model.provider, model: model.id, request });
  if (task.ended) return;

  const listener = new Listener(run, task);
  watchForSilence(run, task, listener);
  let reply: Reply | undefined;
  try {
    reply = await model.reply(request, listener);
    if (!listener.hasReasoning && reply.reasoning) listener.onReasoning(reply.reasoning);
    if (!listener.hasText && reply.text) listener.onText(reply.text);
    const read = readReply(reply, listener.early, !thread.wrappingUp);
    task.finish({ type: 'model.replied', ...read, usage: usageOf(model, reply.usage) });
  } catch (error) {
    const event: EventOf<'model.failed'> = { type: 'model.failed', failure: failureOf(error) };
    const used = reply?.usage ?? (error as ModelError | undefined)?.usage;
    if (used) event.usage = usageOf(model, used);
    if (event.failure.code === 'truncated' && reply?.text) event.text = reply.text.toWellFormed();
    task.finish(event, true);
  }
}
