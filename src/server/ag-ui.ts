import { Narrator } from './ag-ui-events.ts';
import { decisionOf, type RunInput } from './ag-ui-input.ts';
import { contentOf, messagesOf } from './ag-ui-messages.ts';
import type { Desk, Receipt } from './desk.ts';
import type { Teller } from './event-stream.ts';
import type { Caller } from './options.ts';
import type { Room } from './room.ts';

/** Every answer is authorised before any is given. */
async function decisionsOf(desk: Desk, caller: Caller, room: Room, { answers }: RunInput, hasMail: boolean) {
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

/** Carries out an AG-UI request. One that brings nothing new resumes a broken run, or follows the thread as it is. */
export async function runAgUi(desk: Desk, caller: Caller, room: Room, input: RunInput): Promise<Teller> {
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
