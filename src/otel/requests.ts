import type { Attributes } from '@opentelemetry/api';
import type { Usage } from '../../machines/messages.ts';
import type { Model } from '../model.ts';
import { replyContent, requestContent } from './content.ts';
import { usageAttributes } from './meters.ts';
import { type Fault, Operation } from './operation.ts';
import { type EventOf, type FactOf, faultOf, type Scope, threadIn } from './scope.ts';

/** The conventions' names for providers, by how ours and the AI SDK's begin. The first that fits holds. */
const PROVIDERS = Object.entries({
  'google.vertex': 'gcp.vertex_ai',
  google: 'gcp.gemini',
  gemini: 'gcp.gemini',
  'amazon-bedrock': 'aws.bedrock',
  azure: 'azure.ai.openai',
  xai: 'x_ai',
  ...Object.fromEntries(
    ['openai', 'anthropic', 'cohere', 'deepseek', 'groq', 'mistral', 'perplexity'].map((name) => [name, name]),
  ),
});

const providerName = (provider: string): string =>
  PROVIDERS.find(([start]) => `${provider}.`.startsWith(`${start}.`))?.[1] ?? provider;

/** A part's requests, each attempt a `chat` span. */
export class Requests {
  open: Operation | undefined;
  count = 0;
  used = { inputTokens: 0, outputTokens: 0, cost: 0 };
  #scope: Scope;
  /** The model of the last request, if that failed. */
  #failed: Model | undefined;
  #heard: { firstAfter?: number; text: number; reasoning: number } = { text: 0, reasoning: 0 };

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  get #model(): Model {
    return this.#scope.run.models[threadIn(this.#scope).model] as Model;
  }

  /** Those of the model in use. */
  get labels(): Attributes {
    const { provider, id } = this.#model;
    return { 'gen_ai.provider.name': providerName(provider), 'gen_ai.request.model': id };
  }

  start({ model, request }: EventOf<'request'>): void {
    const { tracer, parent, run, hasContent, meters } = this.#scope;
    this.end({ code: 'discarded' });
    this.#countRecovery();
    this.count++;
    this.#heard = { text: 0, reasoning: 0 };
    this.open = new Operation(tracer, parent, {
      operation: 'chat',
      subject: model,
      labels: this.labels,
      details: { 'gen_ai.conversation.id': run.threadId, ...(hasContent && requestContent(request)) },
      duration: meters.chatDuration,
    });
  }

  hear(kind: 'text' | 'reasoning'): void {
    this.#heard.firstAfter ??= this.open?.seconds;
    this.#heard[kind]++;
  }

  takeReply({ reply, calls, usage }: FactOf<'model.replied'>): void {
    const finish = reply.paused ? 'paused' : calls.length > 0 ? 'tool_call' : 'stop';
    this.open?.span.setAttribute('gen_ai.response.finish_reasons', [finish]);
    if (this.#scope.hasContent) this.open?.span.setAttributes(replyContent(reply, calls));
    this.end(undefined, usage);
  }

  takeSummary({ compaction, usage }: FactOf<'history.compacted'>): void {
    if (this.#scope.hasContent) this.open?.span.setAttributes(replyContent({ text: compaction.summary }));
    this.end(undefined, usage);
  }

  takeFailure({ error, usage }: FactOf<'model.failed'>): void {
    // A request that was turned away was never sent, so it has no span.
    if (error.code === 'circuitOpen') {
      this.#countRecovery();
      this.#scope.events.count('circuit_open', this.labels);
    }
    this.#failed = this.#model;
    this.end(faultOf(this.#scope, error), usage);
  }

  end(fault?: Fault, usage?: Usage): void {
    const [chat, { meters }, { firstAfter, text, reasoning }] = [this.open, this.#scope, this.#heard];
    if (!chat) return;
    this.open = undefined;
    // A reply that was not streamed is heard in one piece, and has no first chunk.
    if (firstAfter !== undefined && Math.max(text, reasoning) > 1) {
      chat.span.setAttribute('gen_ai.response.time_to_first_chunk', firstAfter);
      meters.firstChunk.record(firstAfter, chat.labels, chat.inside);
    }
    if (usage) {
      chat.span.setAttributes(usageAttributes(usage));
      meters.recordUsage(usage, chat.labels, fault?.code);
      for (const key of ['inputTokens', 'outputTokens', 'cost'] as const) this.used[key] += usage[key];
    }
    chat.end(fault);
  }

  /** What follows a failure shows which way the chart went. */
  #countRecovery(): void {
    if (this.#failed) this.#scope.events.count(this.#failed === this.#model ? 'retry' : 'fallback', this.labels);
    this.#failed = undefined;
  }
}
