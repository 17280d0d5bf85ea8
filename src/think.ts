import { sameJson } from '../machines/equal.ts';
import type { Context, EventOf } from '../machines/events.ts';
import type { NewCall, ReplyText } from '../machines/thread.ts';
import { viewOf } from '../machines/view.ts';
import { readArguments } from './arguments.ts';
import { BOUNDS } from './bounds.ts';
import { realClock } from './clock.ts';
import { mintId } from './ids.ts';
import { ModelError, type ModelRequest, type Reply, type ReplyCall } from './model.ts';
import { overheadOf } from './options.ts';
import { request } from './request.ts';
import type { Run } from './run.ts';
import { screen } from './screen.ts';
import type { Task } from './task.ts';
import { textResult } from './tool-result.ts';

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

/** Reports each checked read while its reply streams. Anything else is a barrier, and nothing after it is reported. */
function earlyReads(run: Run, task: Task, early: NewCall[]): (call: ReplyCall) => void {
  let offers: Promise<boolean> | undefined;
  async function offer(raw: ReplyCall): Promise<boolean> {
    if (task.ended || run.thread.wrappingUp) return false;
    if (run.setup.toolbox.all.get(raw.name)?.traits.effect !== 'read') return false;
    const call = readCall(raw, new Set(early.map(({ id }) => id)));
    const { verdict, ready } = await screen(run.setup, run.thread, call, await run.context());
    if (!ready || task.ended) return false;
    early.push(call);
    task.send({ type: 'call.streamed', call, verdict });
    return true;
  }
  return (call) => {
    // The first call waits a moment: when the reply is about to end, starting early gains nothing.
    offers ??= new Promise((resolve) => realClock.after(1, () => resolve(true)));
    offers = offers.then((isOpen) => isOpen && offer(call)).catch(() => false);
  };
}

/** The effect of `think`: one request to one model. */
export async function callModel(run: Run, task: Task, thread: Context): Promise<void> {
  await run.journal.save();
  const { instructions, toolbox } = run.setup;
  if (!toolbox.isFixed) await toolbox.refresh();
  const tools = toolbox.offer(toolbox.isFixed ? undefined : await run.context(), thread);
  const asked: ModelRequest = { instructions, messages: viewOf(thread), tools };
  if (thread.wrappingUp) asked.toolChoice = 'none';
  const overhead =
    toolbox.isFixed || !thread.settings.windows[thread.model] ? undefined : overheadOf(instructions, tools);
  const early: NewCall[] = [];
  await request(run, task, thread, asked, {
    isShown: true,
    onCall: earlyReads(run, task, early),
    read: (reply, usage) => ({
      type: 'model.replied',
      ...readReply(reply, early, !thread.wrappingUp),
      usage,
      overhead,
    }),
  });
}
