import { Hono } from 'hono';
import type { Agent } from '../agent.ts';
import { readName } from '../input.ts';
import { runAgUi } from './ag-ui.ts';
import { readRunInput } from './ag-ui-input.ts';
import { checked, readDecision, readMail } from './bodies.ts';
import type { Desk, Receipt } from './desk.ts';
import { eventStream, type Teller } from './event-stream.ts';
import type { Caller } from './options.ts';
import { noSuchThread, Refusal } from './refusal.ts';
import type { Room } from './room.ts';
import { tellUpdates } from './updates.ts';

/** What is known of a request before it is routed. */
export type Call = { caller: Caller; body: unknown };

const LISTED = 1000;

const json = (body: unknown, status = 200): Response =>
  Response.json(body, { status, headers: { 'cache-control': 'no-store' } });
const accepted = ({ ignored }: Receipt): Response => json({ ignored }, ignored ? 200 : 202);

export function routesOf(agent: Agent<unknown, unknown>, desk: Desk, basePath: string, canApprove: boolean) {
  const { rooms, quotas } = desk;
  const app = new Hono<{ Bindings: Call }>({ strict: false }).basePath(basePath);

  async function inRoom(threadId: string, use: (room: Room) => Promise<Response> | Response): Promise<Response> {
    const room = await rooms.enter(checked(() => readName("A thread's id", threadId)));
    return Promise.try(use, room).finally(() => rooms.leave(room));
  }

  const inOwnRoom = ({ caller }: Call, threadId: string, use: Parameters<typeof inRoom>[1]): Promise<Response> =>
    inRoom(threadId, (room) => {
      if (!room.admits(caller.owner)) throw noSuchThread();
      return use(room);
    });

  const stream = ({ caller: { owner } }: Call, { signal }: Request, threadId: string, tell: Teller): Response =>
    eventStream({ rooms, streams: quotas.streams, threadId, owner, signal }, tell);

  app.post('/', ({ env, req }) => {
    const input = readRunInput(env.body);
    quotas.mustFitStream(env.caller.owner);
    return inOwnRoom(env, input.threadId, async (room) =>
      stream(env, req.raw, room.threadId, await runAgUi(desk, env.caller, room, input)),
    );
  });

  app.get('/threads', async ({ env }) => {
    const threads = await agent.threads({ owner: env.caller.owner, limit: LISTED });
    return json({ threads: threads.map(({ id, status, updatedAt }) => ({ id, status, updatedAt })) });
  });

  app.get('/threads/:id', ({ env, req }) =>
    inOwnRoom(env, req.param('id'), ({ view, draft, state }) => {
      if (view.owner === undefined) throw noSuchThread();
      const messages = view.history.from(0);
      return json({ messages, text: draft?.text ?? '', state, ...view.standing, output: view.output });
    }),
  );

  app.get('/threads/:id/events', ({ env, req }) => {
    quotas.mustFitStream(env.caller.owner);
    return inOwnRoom(env, req.param('id'), ({ threadId }) => stream(env, req.raw, threadId, tellUpdates()));
  });

  app.post('/threads/:id/messages', ({ env, req }) =>
    inOwnRoom(env, req.param('id'), async (room) => accepted(await desk.send(env.caller, room, readMail(env.body)))),
  );

  for (const command of ['resume', 'cancel'] as const) {
    app.post(`/threads/:id/${command}`, ({ env, req }) =>
      inOwnRoom(env, req.param('id'), async (room) => {
        if (room.view.owner === undefined) throw noSuchThread();
        return accepted(await desk[command](env.caller, room));
      }),
    );
  }

  app.post('/threads/:id/requests/:request', ({ env: { caller, body }, req }) =>
    inRoom(req.param('id'), async (room) => {
      const decision = readDecision(body);
      const request = await desk.authorise(caller, room, req.param('request'), decision);
      return accepted(await desk.decide(caller, room, request, decision));
    }),
  );

  app.delete('/threads/:id', ({ env, req }) =>
    inOwnRoom(env, req.param('id'), async ({ threadId, view }) => {
      if (view.owner === undefined) throw noSuchThread();
      await agent.thread(threadId, { owner: env.caller.owner }).delete();
      await rooms.refresh(threadId);
      return new Response(null, { status: 204 });
    }),
  );

  app.get('/requests', async ({ env: { caller } }) => {
    const requests = [];
    const waiting = await agent.threads({
      status: 'waiting',
      owner: canApprove ? undefined : caller.owner,
      limit: LISTED,
    });
    for (const { id: threadId, owner } of waiting) {
      for (const request of (await agent.thread(threadId).read())?.pending ?? []) {
        if (await desk.mayDecide({ caller, owner, threadId, request }, 'approve')) {
          requests.push({ threadId, owner, ...request });
        }
      }
    }
    return json({ requests });
  });

  app.notFound(() => new Refusal('notFound', 'There is no such route. Check the path and `basePath`.').toResponse());
  // Hono would print the error, and answer in words of its own.
  app.onError((error) => Promise.reject(error));
  return app;
}
