import { Hono } from 'hono';
import { expect, test } from 'vitest';
import { createAgent, memory } from '../../src/index.ts';
import { createHandler } from '../../src/server/index.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { allImports } from '../support/imports.ts';
import { authenticate, puppet, refunder, serve, until } from './support.ts';

const mail = { id: 'm1', content: 'Refund' };
const approve = { type: 'approve' };
const byManager = { mayApprove: ({ caller }) => caller.owner === 'manager' };

async function reaches({ ask }, status) {
  await until(async () => expect(await ask('ada', 'GET', '/threads/t')).toMatchObject({ status }));
  return ask('ada', 'GET', '/threads/t');
}

/** Brings a thread to its approval, and gives the request's path. */
async function waiting(server) {
  await server.ask('ada', 'POST', '/threads/t/messages', mail);
  return `/threads/t/requests/${(await reaches(server, 'waiting')).pending[0].id}`;
}

test('a handler needs authentication, and a caller needs an owner', async () => {
  const { agent } = refunder();
  expect(() => createHandler(agent, {})).toThrow(/authenticate/);
  expect(() => createHandler(agent, { authenticate, limits: { runs: 0 } })).toThrow(/limits.runs/);
  expect((await (await serve(agent)).ask('', 'GET', '/threads')).http).toBe(401);
  const careless = await serve(agent, { authenticate: () => ({ owner: undefined }) });
  expect((await careless.ask('ada', 'GET', '/threads')).http).toBe(500);
  expect(careless.errors[0].message).toMatch(/owner/);
});

test('it mounts in Hono under a path, and neither it nor the client imports a Node module', async () => {
  const handler = createHandler(refunder().agent, { authenticate, basePath: '/api/agent/' });
  const app = new Hono().all('/api/agent/*', (c) => handler(c.req.raw));
  const response = await app.request('/api/agent/threads', { headers: { 'x-user': 'ada' } });
  expect(await response.json()).toEqual({ threads: [] });
  const imports = allImports.filter(({ file }) => /^src\/(server\/|client\/|http\/changes)/.test(file));
  expect(imports).not.toEqual([]);
  expect(imports.filter(({ target }) => /^node:|loopback/.test(target))).toEqual([]);
});

test("no route reaches another owner's thread", async () => {
  const { agent, ledger } = refunder();
  const server = await serve(agent, byManager);
  const request = await waiting(server);
  const journal = await agent.thread('t').journal();
  for (const route of [
    ['GET', '/threads/t'],
    ['GET', '/threads/t/events'],
    ['DELETE', '/threads/t'],
    ['POST', '/threads/t/messages', { id: 'm2', content: 'Hi' }],
    ['POST', '/threads/t/cancel', {}],
    ['POST', '/threads/t/resume', {}],
    ['POST', request, approve],
    ['POST', request, { type: 'deny' }],
    ['POST', '/', { threadId: 't', runId: 'r', messages: [] }],
  ]) {
    expect((await server.ask('bob', ...route)).http, route[1]).toBe(404);
  }
  expect(await server.ask('bob', 'GET', '/threads')).toMatchObject({ threads: [] });
  expect(await server.ask('bob', 'GET', '/requests')).toMatchObject({ requests: [] });
  expect([await agent.thread('t').journal(), ledger]).toEqual([journal, []]);
  expect((await server.ask('ada', 'DELETE', '/threads/t')).http).toBe(204);
  expect(await agent.threads()).toEqual([]);
});

test("racing approvals run the call once, with the requester's context", async () => {
  const { agent, ledger } = refunder();
  const server = await serve(agent, byManager);
  const request = await waiting(server);
  expect((await server.ask('ada', 'POST', request, approve)).http).toBe(403);
  expect(await server.ask('manager', 'GET', '/requests')).toMatchObject({
    requests: [{ owner: 'ada', tool: 'refund' }],
  });
  expect((await server.ask('manager', 'GET', '/threads/t')).http).toBe(404);
  expect((await server.ask('manager', 'POST', request, { ...approve, args: { amount: 'x' } })).http).toBe(400);

  const answers = await Promise.all([1, 2, 3].map(() => server.ask('manager', 'POST', request, approve)));
  expect(answers.filter(({ http }) => http === 202)).toHaveLength(1);
  expect((await reaches(server, 'done')).messages[1].calls[0].approval.by).toBe('manager');
  expect(ledger).toEqual([{ amount: 5, context: { secret: 'context of ada' } }]);
});

test("an approval is refused when the requester's context cannot be had", async () => {
  const { agent, ledger } = refunder({ store: { ...memory(), inMemory: false } });
  const server = await serve(agent, byManager);
  expect(await server.ask('manager', 'POST', await waiting(server), approve)).toMatchObject({
    error: { code: 'noContext' },
  });
  await reaches(server, 'waiting');
  expect(ledger).toEqual([]);
});

test('nothing internal reaches a client', async () => {
  const call = { name: 'refund', args: { amount: 5 } };
  const reply = async ({ messages }) => {
    if (messages.length > 1) throw new Error('SECRET provider');
    return { text: '', calls: [call], reasoning: 'SECRET thought', opaque: { from: 'x', data: 'SECRET' } };
  };
  const store = memory();
  const run = () => Promise.reject(new Error('SECRET tool'));
  const { agent } = refunder({ model: { ...scriptedModel([]), reply }, instructions: 'SECRET', run, store });
  const server = await serve(agent, { mayApprove: () => true });
  await server.ask('ada', 'POST', await waiting(server), approve);
  expect(JSON.stringify(await reaches(server, 'failed'))).not.toMatch(/secret/i);
  store.read = () => Promise.reject(new Error('SECRET store'));
  const refusal = await server.ask('ada', 'GET', '/threads/t');
  expect([refusal.http, /secret/i.test(JSON.stringify(refusal))]).toEqual([500, false]);
  expect(server.errors.map(({ message }) => message)).toEqual(['SECRET provider', 'SECRET store']);
});

test('a body that is not JSON, is too large or has the wrong shape is refused', async () => {
  const { agent } = refunder();
  const { origin } = await serve(agent, { limits: { bodyBytes: 100 } });
  const post = async (body, type = 'application/json') => {
    const init = { method: 'POST', headers: { 'x-user': 'ada', 'content-type': type }, body, duplex: 'half' };
    return (await fetch(`${origin}/threads/t/messages`, init)).status;
  };
  const large = JSON.stringify({ ...mail, content: 'x'.repeat(100) });
  expect(await post(JSON.stringify(mail), 'text/plain')).toBe(415);
  expect([await post(large), await post(new Blob([large]).stream())]).toEqual([413, 413]);
  for (const body of ['{', 'null', '{"id":"a"}', '{"id":"a","content":" "}']) expect(await post(body)).toBe(400);
  expect(await agent.threads()).toEqual([]);
});

test('runs, streams and requests past their limits are refused', async () => {
  const limits = { runs: 2, runsPerOwner: 1, streamsPerOwner: 1, requestsPerMinute: 6 };
  const { ask, chat } = await serve(createAgent({ model: puppet().model }), { limits });
  const send = async (user, id) => (await ask(user, 'POST', `/threads/${id}/messages`, mail)).error?.code;
  expect([await send('ada', 1), await send('ada', 2)]).toEqual([undefined, 'tooManyRuns']);
  expect([await send('bob', 3), await send('cy', 4)]).toEqual([undefined, 'overloaded']);
  await ask('ada', 'POST', '/threads/1/cancel', {});
  expect(await send('ada', 2)).toBeUndefined();
  const following = chat('ada', '2');
  await until(() => expect(following.getSnapshot().status).toBe('running'));
  expect((await ask('ada', 'GET', '/threads/2/events')).error.code).toBe('tooManyStreams');
  expect([await send('ada', 2), await send('bob', 3)]).toEqual(['rateLimited', undefined]);
});

test('a client that stops reading holds up nothing, and later gets what it missed as one update', async () => {
  const { model, turn } = puppet();
  const server = await serve(createAgent({ model }));
  await server.ask('ada', 'POST', '/threads/t/messages', mail);
  const response = await server.handler(
    new Request('http://localhost/threads/t/events', { headers: { 'x-user': 'ada' } }),
  );
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  await reader.read();
  for (let word = 0; word < 100; word++) await Promise.resolve((await turn(0)).say('word '));
  (await turn(0)).end({ text: 'word '.repeat(100) });
  await reaches(server, 'done');
  let reads = 1;
  while (!(await reader.read()).value.includes('"done"')) reads++;
  expect(reads).toBeLessThan(5);
  await reader.cancel();
});

test('shutdown lets a write finish, and leaves threads for another server to resume', async () => {
  const payment = Promise.withResolvers();
  const { agent, ledger } = refunder({ run: () => payment.promise });
  const server = await serve(agent, { mayApprove: () => true });
  await server.ask('ada', 'POST', await waiting(server), approve);
  let isDown = false;
  const down = server.handler.shutdown().then(() => (isDown = true));
  expect([(await server.ask('ada', 'GET', '/threads')).http, isDown]).toEqual([503, false]);
  payment.resolve('Paid.');
  await down;
  const paid = { calls: [{ result: { status: 'ok', text: 'Paid.' } }] };
  expect(await agent.thread('t').read()).toMatchObject({ status: 'interrupted', unknown: [], messages: [{}, paid] });

  const next = await serve(agent);
  await next.ask('ada', 'POST', '/threads/t/resume', {});
  await reaches(next, 'done');
  expect(ledger).toHaveLength(1);
});

test('shutdown does not wait for a model, also when a message steers its run', async () => {
  const agent = createAgent({ model: puppet().model });
  const { ask, handler } = await serve(agent);
  for (const id of ['m1', 'm2']) await ask('ada', 'POST', '/threads/t/messages', { id, content: id });
  await handler.shutdown();
  const { status, messages, inbox } = await agent.thread('t').read();
  expect([status, messages.length + inbox.length]).toEqual(['interrupted', 2]);
});
