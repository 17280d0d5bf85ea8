import { callByRef } from '../../machines/thread.ts';
import type { ToolSpec } from '../model.ts';
import { type Fault, Operation } from './operation.ts';
import { type EventOf, faultOf, type Scope, threadIn } from './scope.ts';

/** A part's calls, each attempt an `execute_tool` span. */
export class Calls {
  /** By the call's ref. */
  open = new Map<string, { operation: Operation; tool: string }>();
  count = 0;
  /** The tools of the last request. */
  offered: readonly ToolSpec[] = [];
  #scope: Scope;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  start({ ref, tool, args }: EventOf<'call'>): void {
    const { tracer, parent, name, hasContent, meters } = this.#scope;
    this.end(ref, { code: 'discarded' });
    this.count++;
    const operation = new Operation(tracer, parent, {
      operation: 'execute_tool',
      subject: tool,
      labels: { ...name, 'gen_ai.tool.name': tool, 'gen_ai.tool.type': 'function' },
      details: {
        'gen_ai.tool.call.id': callByRef(threadIn(this.#scope), ref)?.id,
        'gen_ai.tool.call.arguments': hasContent ? args : undefined,
      },
      duration: meters.toolDuration,
    });
    this.open.set(ref, { operation, tool });
  }

  settle({ ref, tool, result: { status, text } }: EventOf<'result'>): void {
    const span = this.open.get(ref)?.operation.span;
    if (span) {
      if (this.#scope.hasContent && status === 'ok') span.setAttribute('gen_ai.tool.call.result', text);
      this.end(ref, status === 'ok' ? undefined : faultOf(this.#scope, { code: status, message: text }));
    } else if (status !== 'ok' && status !== 'unknown') {
      // A name that the model made up is content, and would give a metric endless values.
      const isReal = status === 'denied' || status === 'duplicate' || this.offered.some(({ name }) => name === tool);
      const labels = { 'gen_ai.tool.name': isReal ? tool : '_OTHER', 'agentchart.call.status': status };
      this.#scope.events.count('call_not_run', labels);
    }
  }

  end(ref: string, fault?: Fault): void {
    this.open.get(ref)?.operation.end(fault);
    this.open.delete(ref);
  }

  /** Ends the calls that the step no longer holds, such as the early reads of a reply that failed. */
  discard(kept: { ref: string }[] = [], fault: Fault = { code: 'discarded' }): void {
    for (const ref of this.open.keys()) if (!kept.some((call) => call.ref === ref)) this.end(ref, fault);
  }

  /** The transition that a fact belongs to may already have closed its step. */
  toolOf(ref: string): string | undefined {
    const thread = threadIn(this.#scope);
    const closed = thread.messages.findLast((message) => message.role === 'assistant');
    return (callByRef(thread, ref) ?? closed?.calls.find((call) => call.ref === ref))?.name;
  }
}
