// What each of a thread's methods adds to its journal. The machine takes it from there.
import { askedBy } from '../machines/calls.ts';
import { apply, type Fact } from '../machines/facts.ts';
import { forkOf } from '../machines/fork.ts';
import type { Content, Message } from '../machines/messages.ts';
import {
  abandoned,
  type Decision,
  decided,
  ended,
  expired,
  inTurn,
  NEW_MESSAGE,
  recovered,
  resumed,
} from '../machines/outcomes.ts';
import type { Result } from '../machines/result.ts';
import { historyOf, type Thread } from '../machines/thread.ts';
import { expectsContext } from './caller-context.ts';
import { sleep } from './clock.ts';
import { RunFailure } from './errors.ts';
import { mintId } from './ids.ts';
import { FORMAT, load, storeFailed } from './replay.ts';
import { screen } from './screen.ts';
import { deleteThread } from './sub-threads.ts';
import { hasWork, isUnfinished } from './thread-later.ts';
import type { Session } from './thread-session.ts';

type Outcome = Promise<Result<unknown>>;

/** Begins a run on the caller's behalf, to answer what is in the inbox. */
function begin(session: Session, mail: Fact[]): Promise<Result<unknown> | undefined> {
  const { caller, engine, loaded, thread } = session;
  const owner = loaded.position === 0 ? (caller.owner ?? null) : thread.owner;
  const opened: Fact[] = loaded.position === 0 ? [{ type: 'thread.opened', seed: { owner } }] : [];
  const id = mintId();
  const hasContext = expectsContext(engine, caller.context, owner);
  caller.runId = id;
  const closed = inTurn(thread, recovered, (now) => abandoned(now, NEW_MESSAGE));
  return session.drive([...opened, ...closed, { type: 'run.started', id, hasContext }, ...mail]);
}

export function send(session: Session, content: Content, id: string): Outcome {
  const mail: Fact = { type: 'message.received', id, content };
  return session.until(async () => {
    session.mustOwn();
    const isNew = !session.loaded.received.has(id);
    if (isNew && !session.loaded.leased) return begin(session, [mail]);
    if (isNew && !(await session.post(mail))) return undefined;
    if (session.isForLater) return session.standing();

    // The message steers a run that is under way, whose ending is this call's too.
    const { signal } = session.options;
    await session.follow(() => signal?.aborted === true);

    if (signal?.aborted) return cancel(session);
    session.mustExist();
    const { ending, inbox } = session.thread;
    const isUnread = inbox.some((waiting) => waiting.id === id);
    if (isUnread && ending?.status !== 'stopped') return begin(session, []);
    return ending ? session.standing() : session.drive(resumed(session.thread, Date.now()), true);
  });
}

/** Why edited arguments cannot be approved. The request stays open, so that the person can mend them. */
async function faultInEdit(session: Session, thread: Thread, decision: Decision): Promise<string | undefined> {
  const call = askedBy(thread, decision.id);
  if (decision.type !== 'user.approved' || !decision.args || !call || call.request?.asker) return undefined;
  const edited = { ...call, args: decision.args, key: undefined };
  const { result } = (await screen(session.engine, thread, edited, await session.context(thread))).verdict;
  return result?.status === 'invalid' ? result.text : undefined;
}

export async function decide(session: Session, decision: Decision): Outcome {
  let ignored: string | undefined;
  const result = await session.until(async () => {
    ignored = undefined;
    await session.free();
    const recovery = recovered(session.thread);
    const thread = apply(session.thread, recovery);
    // A message that is still unread has withdrawn every request.
    const isWithdrawn = thread.inbox.length > 0 && askedBy(thread, decision.id);
    if (isWithdrawn || decided(thread, decision).length === 0) {
      ignored = `Nothing in the thread waits for this answer to "${decision.id}". It was given before, or withdrawn.`;
      return session.standing();
    }
    const expiry = expired(thread, Date.now());
    const facts = decided(apply(thread, expiry), decision);
    ignored = facts.length === 0 ? 'The request had expired.' : await faultInEdit(session, thread, decision);
    if (ignored && facts.length > 0) return session.standing();
    return session.drive([...recovery, ...expiry, ...facts]);
  });
  if (!session.hasWritten) ignored ??= result.error?.message;
  return ignored ? { ...result, ignored } : result;
}

export function resume(session: Session): Outcome {
  return session.until(async () => {
    session.mustOwn();
    await session.free();
    const { thread } = session;
    const isOver = thread.ending && thread.ending.status !== 'failed';
    if (session.options.unasked ? !isUnfinished(session.loaded) : isOver && thread.inbox.length === 0) {
      return session.standing();
    }
    if (session.isForLater) return session.drive([{ type: 'run.resumed' }]);
    const reopened: Fact[] = thread.ending ? [{ type: 'run.resumed' }] : [];
    const makeWay = (now: Thread): Fact[] => (now.inbox.length > 0 ? abandoned(now, NEW_MESSAGE) : []);
    return session.drive([...reopened, ...inTurn(thread, (now) => resumed(now, Date.now()), makeWay)], true);
  });
}

/** Waits, running nothing, until the thread has ended or needs a person. */
export function outcome(session: Session): Outcome {
  return session.until(async () => {
    session.mustOwn();
    // The longer the wait, the rarer the reads, so that many who wait do not slow the store.
    for (let ms = 25; session.loaded.leased || hasWork(session.loaded); ms = Math.min(1000, ms * 1.25)) {
      session.options.signal?.throwIfAborted();
      await sleep(ms);
      session.loaded = await load(session.engine.store, session.threadId, session.loaded);
    }
    session.mustExist();
    return session.standing();
  });
}

export function cancel(session: Session): Outcome {
  return session.until(async () => {
    session.mustOwn();
    if (session.loaded.leased && !(await session.post({ type: 'cancel.requested' }))) return undefined;
    await session.free();
    if (session.thread.ending) return session.standing();
    const stop = (now: Thread): Fact[] => ended(now, { status: 'stopped', reason: 'cancelled' });
    return session.drive(inTurn(session.thread, recovered, stop));
  });
}

export async function remove(session: Session): Promise<void> {
  const { engine, threadId } = session;
  session.loaded = await load(engine.store, threadId);
  session.mustOwn();
  if (session.loaded.leased) await cancel(session);
  await deleteThread(engine.store, threadId).catch(storeFailed);
  engine.contexts.delete(threadId);
}

/** Stores a copy of the thread under a new id, and gives the id of the copy's run. */
export async function fork(session: Session, id: string, cut: { at?: number; messages?: Message[] }): Promise<string> {
  const { engine, threadId } = session;
  session.loaded = await load(engine.store, threadId);
  session.mustOwn();
  session.mustExist();
  session.mustNotBeChild();
  const history = historyOf(session.thread);
  const { at = history.length } = cut;
  if (!Number.isInteger(at) || at < 0 || at > history.length) {
    throw new RangeError(`A fork's \`at\` is how many messages to keep: 0 to ${history.length} here, not ${at}.`);
  }
  const seed = forkOf(
    session.thread,
    mintId(),
    cut.messages ?? (at < history.length ? history.slice(0, at) : undefined),
  );
  const outcome = await engine.store
    .append(id, {
      position: 0,
      entry: { format: FORMAT, facts: [{ type: 'thread.opened', seed }], at: [Date.now()] },
      driver: { holder: '', leaseMs: 0, status: seed.ending?.status ?? 'running', owner: seed.owner },
      durable: true,
    })
    .catch(storeFailed);
  if (outcome !== 'stored') throw new RunFailure('exists', `There is already a thread "${id}".`);
  if (engine.contexts.has(threadId)) engine.contexts.set(id, engine.contexts.get(threadId));
  return seed.run.id;
}
