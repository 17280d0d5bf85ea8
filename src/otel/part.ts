import { type Attributes, type Context, context, type Tracer, trace } from '@opentelemetry/api';
import type { Context as MachineContext } from '../../machines/events.ts';
import type { Fact } from '../../machines/facts.ts';
import type { Content, Usage } from '../../machines/messages.ts';
import { callByRef, type RunError, type StopReason } from '../../machines/thread.ts';
import type { RunEvent } from '../events.ts';
import type { Model, ToolSpec } from '../model.ts';
import type { WatchedRun } from '../watch.ts';
import { promptContent, replyContent, requestContent } from './content.ts';
import { currentMeters, type Meters, type Occurrence, SCOPE, usageAttributes } from './meters.ts';
import { noteOf, spanOf } from './note.ts';
import { defined, type Fault, Operation } from './operation.ts';
import type { Reporting } from './watch-run.ts';

type EventOf<Type> = Extract<RunEvent, { type: Type }>;
type FactOf<Type> = Extract<Fact, { type: Type }>;
type Outcome = { status: string; reason?: StopReason; error?: RunError; text?: string };

/** Our providers that the conventions know by another name. */
const PROVIDERS = new Map([['gemini', 'gcp.gemini']]);

const labelsOf = ({ provider, id }: Model): Attributes => ({
  'gen_ai.provider.name': PROVIDERS.get(provider) ?? provider,
  'gen_ai.request.model': id,
});

/** A run's work until it ends or waits: one `invoke_agent` span, and the requests and calls under it. */
export class Part {
  /** What a later part needs to link to this one. */
  note: string | undefined;
  #run: WatchedRun;
  #earlier: string | undefined;
  #tracer: Tracer = trace.getTracer(SCOPE);
  #meters: Meters = currentMeters();
  #name: Attributes;
  #hasContent: boolean;
  #agent: Operation;
  #chat: Operation | undefined;
  #calls = new Map<string, { operation: Operation; tool: string }>();
  #offered: readonly ToolSpec[] = [];
  /** The model of the last request, if that failed. */
  #failed: Model | undefined;
  #prompts: Content[] = [];
  #used = { requests: 0, calls: 0, inputTokens: 0, outputTokens: 0, cost: 0 };

  constructor(run: WatchedRun, { name, captureContent }: Reporting, earlier: string | undefined) {
    this.#run = run;
    this.#earlier = earlier;
    this.#name = { 'gen_ai.agent.name': name };
    this.#agent = new Operation(this.#tracer, context.active(), {
      operation: 'invoke_agent',
      subject: name,
      labels: this.#name,
      details: { 'gen_ai.conversation.id': run.threadId },
      duration: this.#meters.runDuration,
    });
    this.#hasContent = captureContent && this.#agent.span.isRecording();
    this.note = noteOf(this.#agent.span.spanContext());
    if (this.note) run.note(this.note);
  }

  get #thread(): MachineContext {
    return this.#run.actor.getSnapshot().context;
  }

  get #model(): Model {
    return this.#run.models[this.#thread.model] as Model;
  }

  /** The context for the tool of the call `ref`, or with no `ref` for the model. */
  scopeOf(ref: string | undefined): { inside?: Context; tool?: string } {
    const call = ref === undefined ? undefined : this.#calls.get(ref);
    return { inside: (ref === undefined ? this.#chat : call?.operation)?.inside, tool: call?.tool };
  }

  onEvent(event: RunEvent): void {
    if (event.type === 'state') this.#agent.span.addEvent('agentchart.state', { 'agentchart.state': event.state });
    else if (event.type === 'request') this.#startChat(event);
    else if (event.type === 'call') this.#startCall(event);
    else if (event.type === 'result') this.#settleCall(event);
    else if (event.type === 'queued')
      this.#count('queued', event.tool ? { 'gen_ai.tool.name': event.tool } : labelsOf(this.#model));
  }

  onFact(fact: Fact): void {
    switch (fact.type) {
      case 'message.received':
        if (this.#hasContent) this.#prompts.push(fact.content);
        break;
      case 'model.replied':
        this.#takeReply(fact);
        break;
      case 'model.failed':
        this.#takeFailure(fact);
        break;
      case 'history.compacted':
        if (this.#hasContent) this.#chat?.span.setAttributes(replyContent({ text: fact.compaction.summary }));
        this.#endChat(fact.usage);
        this.#count('compaction');
        break;
      case 'call.checked':
        if (!fact.verdict.request) break;
        this.#endCall(fact.ref);
        this.#countApproval('requested', fact.verdict.request.tool);
        break;
      case 'call.answered':
        this.#countApproval(fact.answer.approved ? 'approved' : 'denied', this.#toolOf(fact.ref), fact.answer.by);
        break;
      case 'call.reopened':
        if (!fact.failed) break;
        this.#endCall(fact.ref, { code: 'error' });
        this.#count('retry', { 'gen_ai.tool.name': this.#toolOf(fact.ref) });
        break;
      case 'doubt.raised':
        this.#count('unknown_outcome', { 'gen_ai.tool.name': fact.doubt.name });
        break;
      case 'step.closed':
        this.#discardCalls();
    }
  }

  end({ status, reason, error, text }: Outcome): void {
    const { span, labels } = this.#agent;
    const cutShort = { code: reason ?? error?.code ?? status };
    this.#endChat(undefined, cutShort);
    for (const ref of this.#calls.keys()) this.#endCall(ref, cutShort);

    // Read last, since a restored snapshot learns of its earlier part only from the store.
    const { id, note } = this.#thread.run;
    const earlier = spanOf(this.#earlier ?? note);
    if (earlier) span.addLink({ context: earlier });
    span.setAttributes({ 'agentchart.run.id': id, ...usageAttributes(this.#used) });
    if (this.#prompts.length > 0) span.setAttributes(promptContent(this.#prompts));
    if (this.#hasContent && text) span.setAttributes(replyContent({ text }));
    this.#meters.requestsInRun.record(this.#used.requests, labels);
    this.#meters.callsInRun.record(this.#used.calls, labels);
    this.#agent.end(error && this.#fault(error), { 'agentchart.run.status': status, 'agentchart.run.reason': reason });
  }

  #fault({ code, message }: RunError): Fault {
    return this.#hasContent ? { code, message } : { code };
  }

  #count(name: Occurrence, labels?: Attributes, details?: Attributes): void {
    this.#meters.occurrences[name].add(1, defined({ ...this.#name, ...labels }));
    this.#agent.span.addEvent(`agentchart.${name}`, defined({ ...labels, ...details }));
  }

  #countApproval(stage: string, tool: string | undefined, by?: string): void {
    const labels = { 'agentchart.approval.stage': stage, 'gen_ai.tool.name': tool };
    this.#count('approval', labels, this.#hasContent ? { 'agentchart.approval.by': by } : undefined);
  }

  /** The transition that a fact belongs to may already have closed its step. */
  #toolOf(ref: string): string | undefined {
    const thread = this.#thread;
    const closed = thread.messages.findLast((message) => message.role === 'assistant');
    return (callByRef(thread, ref) ?? closed?.calls.find((call) => call.ref === ref))?.name;
  }

  /** What follows a failure shows which way the chart went. */
  #countRecovery(): void {
    if (this.#failed) this.#count(this.#failed === this.#model ? 'retry' : 'fallback', labelsOf(this.#model));
    this.#failed = undefined;
  }

  #startChat({ model, request }: EventOf<'request'>): void {
    this.#endChat(undefined, { code: 'discarded' });
    this.#countRecovery();
    this.#offered = request.tools;
    this.#used.requests++;
    this.#chat = new Operation(this.#tracer, this.#agent.inside, {
      operation: 'chat',
      subject: model,
      labels: labelsOf(this.#model),
      details: { 'gen_ai.conversation.id': this.#run.threadId, ...(this.#hasContent && requestContent(request)) },
      duration: this.#meters.chatDuration,
    });
  }

  #takeReply({ reply, calls, usage }: FactOf<'model.replied'>): void {
    const finish = reply.paused ? 'paused' : calls.length > 0 ? 'tool_call' : 'stop';
    this.#chat?.span.setAttribute('gen_ai.response.finish_reasons', [finish]);
    if (this.#hasContent) this.#chat?.span.setAttributes(replyContent(reply, calls));
    this.#endChat(usage);
    this.#discardCalls(calls);
  }

  #takeFailure({ error, usage }: FactOf<'model.failed'>): void {
    // A request that was turned away was never sent, so it has no span.
    if (error.code === 'circuitOpen') {
      this.#countRecovery();
      this.#count('circuit_open', labelsOf(this.#model));
    }
    this.#failed = this.#model;
    this.#endChat(usage, this.#fault(error));
    this.#discardCalls();
  }

  #endChat(usage: Usage | undefined, fault?: Fault): void {
    const chat = this.#chat;
    this.#chat = undefined;
    if (chat && usage) {
      chat.span.setAttributes(usageAttributes(usage));
      this.#meters.recordUsage(usage, chat.labels);
      for (const key of ['inputTokens', 'outputTokens', 'cost'] as const) this.#used[key] += usage[key];
    }
    chat?.end(fault);
  }

  #startCall({ ref, tool, args }: EventOf<'call'>): void {
    this.#endCall(ref, { code: 'discarded' });
    this.#used.calls++;
    const operation = new Operation(this.#tracer, this.#agent.inside, {
      operation: 'execute_tool',
      subject: tool,
      labels: { ...this.#name, 'gen_ai.tool.name': tool, 'gen_ai.tool.type': 'function' },
      details: {
        'gen_ai.tool.call.id': callByRef(this.#thread, ref)?.id,
        'gen_ai.tool.call.arguments': this.#hasContent ? JSON.stringify(args) : undefined,
      },
      duration: this.#meters.toolDuration,
    });
    this.#calls.set(ref, { operation, tool });
  }

  #settleCall({ ref, tool, result: { status, text } }: EventOf<'result'>): void {
    const call = this.#calls.get(ref);
    if (call) {
      if (this.#hasContent && status === 'ok') call.operation.span.setAttribute('gen_ai.tool.call.result', text);
      this.#endCall(ref, status === 'ok' ? undefined : this.#fault({ code: status, message: text }));
    } else if (status !== 'ok' && status !== 'unknown') {
      // A name that the model made up is content, and would give a metric endless values.
      const isReal = status === 'denied' || status === 'duplicate' || this.#offered.some(({ name }) => name === tool);
      this.#count('call_not_run', { 'gen_ai.tool.name': isReal ? tool : '_OTHER', 'agentchart.call.status': status });
    }
  }

  /** Ends the calls that the step no longer holds, such as the early reads of a reply that failed. */
  #discardCalls(kept: { ref: string }[] = []): void {
    if (this.#calls.size === 0) return;
    const refs = new Set(kept.map(({ ref }) => ref));
    for (const ref of this.#calls.keys()) if (!refs.has(ref)) this.#endCall(ref, { code: 'discarded' });
  }

  #endCall(ref: string, fault?: Fault): void {
    this.#calls.get(ref)?.operation.end(fault);
    this.#calls.delete(ref);
  }
}
