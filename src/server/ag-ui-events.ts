import type { Event, Message } from '@ag-ui/core';
import type { RunError } from '../../machines/thread.ts';
import type { RunInput } from './ag-ui-input.ts';
import { interruptOf, messagesOf, replyId } from './ag-ui-messages.ts';
import type { Draft } from './live-runs.ts';
import type { Room } from './room.ts';
import type { View } from './view.ts';

/** AG-UI's events with plain strings for their types, which spares us its package at run time. */
type Plain<Each> = Each extends { type: infer Type extends string } ? Omit<Each, 'type'> & { type: `${Type}` } : never;
export type AgUiEvent = Plain<Event>;

const startOf = ({ threadId, runId }: RunInput): AgUiEvent => ({
  type: 'RUN_STARTED',
  threadId,
  runId,
  protocolVersion: '1.0',
});

/** A whole run that ends before it has done anything. */
export const refusedRun = (input: RunInput, { code, message }: RunError): AgUiEvent[] => [
  startOf(input),
  { type: 'RUN_ERROR', code, message },
];

function endingOf(view: View, { threadId, runId }: RunInput): AgUiEvent {
  const { status, pending, reason, error } = view.standing;
  const finished = { type: 'RUN_FINISHED', threadId, runId } as const;
  if (error) return { type: 'RUN_ERROR', ...error };
  if (pending.length > 0) {
    return { ...finished, outcome: { type: 'interrupt', interrupts: pending.map((open) => interruptOf(view, open)) } };
  }
  if (reason === 'cancelled') return { ...finished, outcome: { type: 'cancelled' } };
  if (reason) return { type: 'RUN_ERROR', code: reason, message: `The run was stopped at a limit (${reason}).` };
  if (status === 'done' || status === 'idle') {
    return { ...finished, outcome: { type: 'success' }, result: view.output ?? undefined };
  }
  return { type: 'RUN_ERROR', code: 'interrupted', message: 'The run was interrupted. Run again to go on.' };
}

/** Tells one AG-UI client how a thread goes on from the messages that it is known to have. */
export class Narrator {
  #input: RunInput;
  #events: AgUiEvent[] = [];
  #told = new Set<string>();
  #view: View | undefined;
  #step: string | undefined;
  #open: { messageId: string; draft: Draft; text: string } | undefined;

  constructor(input: RunInput, history: Message[]) {
    this.#input = input;
    this.#events.push(startOf(input));
    // A client keeps its own order for the messages that it has, and puts the others after them.
    if (input.knownIds.some((id, at) => id !== history[at]?.id)) this.#snapshot([]);
    this.#snapshot(history);
  }

  next(room: Room, isOver: boolean): AgUiEvent[] {
    const { view, state } = room;
    const draft = isOver ? undefined : room.draft;
    if (view !== this.#view || (this.#open && this.#open.draft !== draft)) this.#tellMessages(room, draft);
    this.#view = view;
    this.#tellStep(isOver ? undefined : state);
    if (draft?.text) this.#tellDraft(draft, replyId(view.read));
    if (isOver) this.#events.push(endingOf(view, this.#input));
    return this.#events.splice(0);
  }

  #snapshot(messages: Message[]): void {
    this.#events.push({ type: 'MESSAGES_SNAPSHOT', messages });
    this.#told = new Set(messages.map(({ id }) => id));
  }

  #tellStep(state: string | undefined): void {
    if (state === this.#step) return;
    if (this.#step) this.#events.push({ type: 'STEP_FINISHED', stepName: this.#step });
    if (state) this.#events.push({ type: 'STEP_STARTED', stepName: state });
    this.#step = state;
  }

  #tellText(messageId: string, delta: string): void {
    if (delta) this.#events.push({ type: 'TEXT_MESSAGE_CONTENT', messageId, delta });
  }

  #tellDraft(draft: Draft, messageId: string): void {
    if (!this.#open) this.#events.push({ type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' });
    this.#open ??= { messageId, draft, text: '' };
    this.#tellText(this.#open.messageId, draft.text.slice(this.#open.text.length));
    this.#open.text = draft.text;
  }

  /** Ends the streamed text, and gives its id if it became a reply. The text of a failed attempt is taken back. */
  #closeDraft(room: Room, messages: Message[], draft: Draft | undefined): string | undefined {
    if (!this.#open || this.#open.draft === draft) return undefined;
    const { messageId, text } = this.#open;
    const reply = messages.findLast(({ id }) => id === messageId)?.content;
    const isKept = typeof reply === 'string' && reply.startsWith(text);
    if (isKept) this.#tellText(messageId, reply.slice(text.length));
    this.#events.push({ type: 'TEXT_MESSAGE_END', messageId });
    this.#open = undefined;
    if (!isKept) this.#snapshot(messagesOf(room).filter(({ id }) => this.#told.has(id)));
    return isKept ? messageId : undefined;
  }

  #tellMessages(room: Room, draft: Draft | undefined): void {
    const messages = messagesOf(room, room.view.history.sharedWith(this.#view?.history));
    const streamed = this.#closeDraft(room, messages, draft);
    for (const message of messages) {
      const messageId = message.id;
      if (this.#told.has(messageId)) continue;
      this.#told.add(messageId);
      if (message.role === 'tool') {
        const { toolCallId, content } = message;
        this.#events.push({ type: 'TOOL_CALL_RESULT', messageId, toolCallId, content, role: 'tool' });
      } else if (message.content && messageId !== streamed) this.#tellWhole(message);
      if (message.role === 'assistant') this.#tellCalls(message);
    }
  }

  #tellWhole({ id: messageId, role, content }: Message): void {
    const texts = Array.isArray(content) ? content.map((part) => (part.type === 'text' ? part.text : '')) : [content];
    this.#events.push({ type: 'TEXT_MESSAGE_START', messageId, role: role === 'user' ? role : 'assistant' });
    this.#tellText(messageId, texts.join(''));
    this.#events.push({ type: 'TEXT_MESSAGE_END', messageId });
  }

  #tellCalls({ id: parentMessageId, toolCalls = [] }: Message & { role: 'assistant' }): void {
    for (const { id: toolCallId, function: call } of toolCalls) {
      this.#events.push(
        { type: 'TOOL_CALL_START', toolCallId, toolCallName: call.name, parentMessageId },
        { type: 'TOOL_CALL_ARGS', toolCallId, delta: call.arguments },
        { type: 'TOOL_CALL_END', toolCallId },
      );
    }
  }
}
