import type { Message } from '../../machines/messages.ts';
import { Narrator, refusedRun } from './ag-ui-events.ts';
import { type Answer, decisionOf, type RunInput } from './ag-ui-input.ts';
import { contentOf, messagesOf } from './ag-ui-messages.ts';
import type { Desk, Receipt } from './desk.ts';
import type { Teller } from './event-stream.ts';
import type { Caller } from './options.ts';
import { Refusal } from './refusal.ts';
import type { Room } from './room.ts';

/** An answer that comes again or too late names a call of the thread. Any other is the client's mistake. */
function mustBeKnown({ view }: Room, { interruptId, status }: Answer): void {
  if (status === 'cancelled' || view.pending.some(({ id }) => id === interruptId)) return;
  const isOfCall = (message: Message): boolean =>
    message.role === 'assistant' && message.calls.some(({ ref }) => interruptId.startsWith(`${ref}-`));
  if (!view.history.from(0).some(isOfCall))
    throw new Refusal('invalid', 'An answer names no interrupt of this thread.');
}

/** Every answer is authorised before any is given. */
async function decisionsOf(desk: Desk, caller: Caller, room: Room, { answers }: RunInput, hasMail: boolean) {
  for (const answer of answers) mustBeKnown(room, answer);
  const decisions = [];
  for (const request of room.view.pending) {
    const answer = answers.find(({ interruptId }) => interruptId === request.id);
    // A new message withdraws a request by itself, and an unknown outcome cannot be waved away.
    if (!answer || (answer.status === 'cancelled' && (hasMail || request.kind === 'unknown'))) continue;
    const decision = decisionOf(request, answer);
    decisions.push({ decision, request: await desk.authorise(caller, room, request.id, decision) });
  }
  return decisions;
}

/** A request that brings nothing new resumes a broken run, or follows the thread as it is. */
async function carryOut(desk: Desk, caller: Caller, room: Room, input: RunInput): Promise<Teller> {
  const history = messagesOf(room);
  const mail = history.some(({ id }) => id === input.mail?.id) ? undefined : input.mail;
  if (mail) history.push({ id: mail.id, role: 'user', content: contentOf(mail.content) });

  let receipt: Receipt | undefined;
  for (const { request, decision } of await decisionsOf(desk, caller, room, input, mail !== undefined)) {
    await receipt?.ended;
    receipt = await desk.decide(caller, room, request, decision);
  }
  if (mail) receipt = await desk.send(caller, room, mail);
  if (['interrupted', 'failed'].includes(room.view.standing.status)) receipt ??= await desk.resume(caller, room);

  let isEnded = !receipt;
  let followed = room;
  void receipt?.ended.then(() => {
    isEnded = true;
    followed.changes.notify();
  });
  const narrator = new Narrator(input, history);
  return (now, isLast) => {
    followed = now;
    const isOver = isLast || (isEnded && now.view.standing.status !== 'running');
    return { events: narrator.next(now, isOver), isOver };
  };
}

/** Carries out an AG-UI request. The protocol has a bad answer to an interrupt fail the run, and not the request. */
export const runAgUi: typeof carryOut = (desk, caller, room, input) =>
  carryOut(desk, caller, room, input).catch((error) => {
    if (!(error instanceof Refusal && error.code === 'invalid')) throw error;
    return () => ({ events: refusedRun(input, error), isOver: true });
  });
