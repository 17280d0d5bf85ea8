import type { EventOf } from '../machines/events.ts';
import type { Fact } from '../machines/facts.ts';
import type { CallResult } from '../machines/messages.ts';
import type { OpenCall, Request } from '../machines/thread.ts';
import { backoffMs, sleep } from './clock.ts';
import { isNamed, toRunError } from './errors.ts';
import { post } from './journal.ts';
import { alreadyDone, keyRecordOf, settledRecord } from './keys.ts';
import { LEASE_MS, storeFailed } from './replay.ts';
import type { Run } from './run.ts';
import { requestOf, screen } from './screen.ts';
import type { KeyRecord } from './store.ts';
import { Task } from './task.ts';
import { Asked } from './tool.ts';
import { toolCallOf } from './tool-call.ts';
import { failureResult, successOf, timeoutResult } from './tool-result.ts';
import { admit, type Traffic } from './traffic.ts';

const KEY_POLL_MS = 25;

/** What an attempt reports, less the names of the call and the attempt. */
type Report = { result: CallResult } | Pick<EventOf<'call.deferred'>, 'verdict' | 'keyHolder'>;

const NOT_STARTED: Report = {
  result: { status: 'skipped', text: 'Not run: the run stopped before the call started.' },
};

const UNAVAILABLE: Report = {
  result: {
    status: 'skipped',
    text: 'Not run: this tool keeps failing, and is out of use for a while. Do without it.',
  },
};

/** One attempt at one call: check it again, record the intent, run the tool, and report. */
class Attempt {
  #run: Run;
  #call: OpenCall;
  #task: Task;

  #record: KeyRecord | undefined;
  #fallsBack = false;
  /** The tool threw `ToolError`, which is an answer and no outage. */
  #wasRefused = false;
  #hasIntent = false;

  constructor(run: Run, call: OpenCall) {
    this.#run = run;
    this.#call = call;
    this.#task = new Task(run);
    run.calls.set(call.ref, this.#task);
    run.unstarted.add(call.ref);
  }

  async play(): Promise<void> {
    const [run, task] = [this.#run, this.#task];
    let report: Report | undefined;
    try {
      report = await this.#try();
    } catch (error) {
      task.finish({ type: 'run.broke', error: toRunError(error) });
      report = NOT_STARTED;
    }
    if (run.calls.get(this.#call.ref) === task) {
      run.calls.delete(this.#call.ref);
      run.unstarted.delete(this.#call.ref);
    }
    if (!report) return;
    const isLate = task.ended;
    this.#report(report);
    // Without an intent of ours, this attempt's number may be a rival's, whose call is running and holds the key.
    if (this.#call.effect === 'read' || !this.#hasIntent || !('result' in report)) return;
    await run.journal.settled();
    // A run that has moved on, or has lost its thread, leaves the result as a guest would.
    if (isLate || run.journal.failure) await this.#reportLate(report.result).catch(() => {});
  }

  #report(report: Report, isTimeout = false): void {
    const { ref, attempt } = this.#call;
    const type = 'result' in report ? 'call.settled' : 'call.deferred';
    this.#task.finish({ type, ref, attempt, ...report } as EventOf<typeof type>, isTimeout);
  }

  async #reportLate(result: CallResult): Promise<void> {
    const { ref, attempt } = this.#call;
    if (result.status === 'unknown') return;
    const { journal } = this.#run;
    await journal.save().catch(() => {});
    const fact: Fact = { type: 'call.settled', ref, attempt, result };
    await post(journal.store, journal.threadId, journal.position, fact, settledRecord(this.#record, result));
  }

  async #try(): Promise<Report | undefined> {
    const [run, call, task] = [this.#run, this.#call, this.#task];
    const { setup } = run;
    const held = run.hold(task, { ref: call.ref, tool: call.name, args: call.args });
    if (held) await held;
    const context = await run.context();
    if (!setup.toolbox.isFixed) await setup.toolbox.refresh();
    const tool = setup.toolbox.all.get(call.name)?.tool;
    this.#fallsBack = call.failures > (tool?.retries ?? 0);
    if (!this.#fallsBack) {
      if (call.failures > 0) await new Promise<void>((resolve) => task.after(backoffMs(call.failures), resolve));
      // Before the intent and the timeout, so that a call which only waited is never in doubt.
      if (tool?.breaker || tool?.throttle) this.#fallsBack = !(await this.#admit(tool));
      if (this.#fallsBack && !tool?.fallback) return UNAVAILABLE;
    }
    const timeoutMs = tool?.timeoutMs ?? setup.limits.toolTimeoutMs;
    task.after(timeoutMs, () =>
      this.#report({ result: timeoutResult(call, timeoutMs, !run.unstarted.has(call.ref)) }, true),
    );

    const { verdict, ready, args } = await screen(setup, run.thread, call, context);
    if (task.ended) return NOT_STARTED;
    // The chart orders calls by their effect and key, so it must hear of a change before the call runs.
    if (!ready || verdict.effect !== call.effect || verdict.key !== call.key) return { verdict };

    const started: Fact = { type: 'call.started', ref: call.ref, attempt: call.attempt };
    // A person's answer is used once, so even a read waits until it is stored.
    if (call.effect === 'read' && !call.approval && !call.answer) run.journal.add(started);
    else {
      const refusal = await this.#intend(started);
      if (refusal) return refusal;
      this.#hasIntent = true;
    }
    run.tell(started);
    if (!task.ended) run.emit({ type: 'call', ref: call.ref, tool: call.name, args: call.args });
    if (task.ended) return NOT_STARTED;

    run.unstarted.delete(call.ref);
    try {
      const enter = (this.#fallsBack && ready.tool.fallback) || ready.tool.run;
      const value = await run.enter(() => enter.call(ready.tool, args, toolCallOf(run, task, call, context)), call.ref);
      if (!(value instanceof Asked)) return { result: successOf(value) };
      const { state = null, soFar, ...question } = value.question;
      const request: Request = {
        kind: 'question',
        tool: call.name,
        args: call.args,
        ...question,
        asker: { state, soFar },
      };
      return { verdict: { ...verdict, request: requestOf(setup, JSON.parse(JSON.stringify(request))) } };
    } catch (error) {
      this.#wasRefused = isNamed(error, 'ToolError');
      // An error that follows an abort says nothing of what the tool did before it.
      return task.ended && !this.#wasRefused ? undefined : { result: failureResult(call, error) };
    }
  }

  #admit(target: Traffic): Promise<boolean> {
    const { name: tool, ref, effect, attempt, answer } = this.#call;
    // What an earlier attempt may have begun is not left half done, nor done again by the fallback.
    const isFresh = effect === 'read' ? !answer : attempt === 1;
    return admit(this.#run, this.#task, {
      target,
      hasBreaker: isFresh && Boolean(target.breaker),
      queued: { type: 'queued', tool, ref },
      healthAfter: (event) => {
        const status = event?.type === 'call.settled' && !this.#fallsBack && event.result.status;
        if (status === 'ok' || this.#wasRefused) return 'up';
        return status === 'error' || status === 'unknown' ? 'down' : undefined;
      },
    });
  }

  /** Stores the intent and claims the business key, or says why the call cannot run. */
  async #intend(started: Fact): Promise<Report | undefined> {
    const [{ journal, thread }, call] = [this.#run, this.#call];
    const own = keyRecordOf(journal.threadId, thread, call);
    this.#record = own;
    // Only pauses count, since time in which the store was away did the holder no good.
    let pausedMs = 0;
    while (!(await journal.intend(started, own)) && own) {
      // The holder may be an earlier call of ours, whose result is not stored yet.
      await journal.save();
      const held = await journal.store.key(own.key).catch(storeFailed);
      if (this.#task.ended) return NOT_STARTED;
      if (!held) continue;
      if (held.result !== undefined) return { result: alreadyDone(held, own) };
      if (held.ref === call.ref || call.effect === 'idempotent') return void (await journal.intend(started));
      // The holder may be about to finish, which spares a person the question.
      if (pausedMs >= LEASE_MS) return { verdict: { effect: call.effect }, keyHolder: held.ref };
      await sleep(KEY_POLL_MS);
      pausedMs += KEY_POLL_MS;
    }
    return undefined;
  }
}

export function runCall(run: Run, call: OpenCall): void {
  void new Attempt(run, call).play();
}
