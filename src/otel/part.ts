import { type Context, context, trace } from '@opentelemetry/api';
import type { Fact } from '../../machines/facts.ts';
import type { Content } from '../../machines/messages.ts';
import type { RunError, StopReason } from '../../machines/thread.ts';
import type { RunEvent } from '../events.ts';
import type { WatchedRun } from '../watch.ts';
import { Calls } from './calls.ts';
import { promptContent, replyContent } from './content.ts';
import { Events } from './events.ts';
import { currentMeters, SCOPE, usageAttributes } from './meters.ts';
import { noteOf, spanOf } from './note.ts';
import { Operation } from './operation.ts';
import { Requests } from './requests.ts';
import { faultOf, type Scope, threadIn } from './scope.ts';
import type { Reporting } from './watch-run.ts';

type Outcome = { status: string; reason?: StopReason; error?: RunError; text?: string };

/** The failures of a part whose facts the journal did not take. */
const UNSTORED = ['takenOver', 'deleted', 'store'];

/** A run's work until it ends or waits: one `invoke_agent` span, which hands what it hears to those under it. */
export class Part {
  /** What a later part needs to link to this one. */
  note: string | undefined;
  #earlier: string | undefined;
  #scope: Scope;
  #agent: Operation;
  #requests: Requests;
  #calls: Calls;
  #prompts: Content[] = [];

  constructor(run: WatchedRun, reporting: Reporting, earlier: string | undefined) {
    const [tracer, meters, name] = [trace.getTracer(SCOPE), currentMeters(), { 'gen_ai.agent.name': reporting.name }];
    const agent = new Operation(tracer, context.active(), {
      operation: 'invoke_agent',
      subject: reporting.name,
      labels: name,
      details: { 'gen_ai.conversation.id': run.threadId },
      duration: meters.runDuration,
    });
    const events = new Events(tracer, meters, agent, name);
    const hasContent = reporting.captureContent && agent.span.isRecording();
    this.#scope = { run, tracer, meters, events, parent: agent.inside, name, hasContent };
    this.#agent = agent;
    this.#requests = new Requests(this.#scope);
    this.#calls = new Calls(this.#scope);
    this.#earlier = earlier;
    this.note = noteOf(agent.span.spanContext());
    if (this.note) run.note(this.note);
  }

  /** The context for the tool of the call `ref`, or with no `ref` for the model. */
  contextOf(ref: string | undefined): { inside?: Context; tool?: string } {
    if (ref === undefined) return { inside: this.#requests.open?.inside };
    const call = this.#calls.open.get(ref);
    return { inside: call?.operation.inside, tool: call?.tool };
  }

  onEvent(event: RunEvent): void {
    const { events } = this.#scope;
    // Neither of these happens before a person's facts are stored.
    if (event.type === 'request' || event.type === 'call') events.confirm();
    switch (event.type) {
      case 'text':
      case 'reasoning':
        this.#requests.hear(event.type);
        break;
      case 'state':
        events.add('state', { 'agentchart.state': event.state });
        break;
      case 'request':
        this.#calls.offered = event.request.tools;
        this.#requests.start(event);
        break;
      case 'call':
        this.#calls.start(event);
        break;
      case 'result':
        this.#calls.settle(event);
        break;
      case 'queued':
        events.count('queued', event.tool ? { 'gen_ai.tool.name': event.tool } : this.#requests.labels);
    }
  }

  onFact(fact: Fact): void {
    const [{ events, hasContent }, requests, calls] = [this.#scope, this.#requests, this.#calls];
    switch (fact.type) {
      case 'message.received':
        if (hasContent) this.#prompts.push(fact.content);
        break;
      case 'model.replied':
        requests.takeReply(fact);
        calls.discard(fact.calls);
        break;
      case 'model.failed':
        requests.takeFailure(fact);
        calls.discard();
        break;
      case 'history.compacted':
        requests.takeSummary(fact);
        events.count('compaction');
        break;
      case 'call.checked':
        if (!fact.verdict.request) break;
        calls.end(fact.ref);
        this.#countApproval('requested', fact.verdict.request.tool);
        break;
      case 'call.answered':
        this.#countApproval(fact.answer.approved ? 'approved' : 'denied', calls.toolOf(fact.ref), fact.answer.by);
        break;
      case 'call.reopened':
        if (!fact.failed) break;
        calls.end(fact.ref, { code: 'error' });
        events.count('retry', { 'gen_ai.tool.name': calls.toolOf(fact.ref) });
        break;
      case 'doubt.raised':
        events.count('unknown_outcome', { 'gen_ai.tool.name': fact.doubt.name });
        break;
      case 'step.closed':
        calls.discard();
    }
  }

  end({ status, reason, error, text }: Outcome): void {
    const [{ span, labels }, { events, meters, hasContent }] = [this.#agent, this.#scope];
    const cutShort = { code: reason ?? error?.code ?? status };
    this.#requests.end(cutShort);
    this.#calls.discard([], cutShort);
    if (!error || !UNSTORED.includes(error.code)) events.confirm();
    events.end();

    // Read last, since a restored snapshot learns of its earlier part only from the store.
    const { id, note } = threadIn(this.#scope).run;
    const earlier = spanOf(this.#earlier ?? note);
    if (earlier) span.addLink({ context: earlier });
    span.setAttributes({ 'agentchart.run.id': id, ...usageAttributes(this.#requests.used) });
    if (this.#prompts.length > 0) span.setAttributes(promptContent(this.#prompts));
    if (hasContent && text) span.setAttributes(replyContent({ text }));
    meters.requestsInRun.record(this.#requests.count, labels);
    meters.callsInRun.record(this.#calls.count, labels);
    const outcome = { 'agentchart.run.status': status, 'agentchart.run.reason': reason };
    this.#agent.end(error && faultOf(this.#scope, error), outcome);
  }

  #countApproval(stage: string, tool: string | undefined, by?: string): void {
    const labels = { 'agentchart.approval.stage': stage, 'gen_ai.tool.name': tool };
    this.#scope.events.count('approval', labels, this.#scope.hasContent ? { 'agentchart.approval.by': by } : undefined);
  }
}
