import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serve } from '@hono/node-server';
import { ClientCredentialsProvider } from '@modelcontextprotocol/client';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { mcp } from 'agentchart/mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testServer } from './mcp-server.ts';
import { calling, isAlive, logIn, open, resultsOf, scratch, TEST_SERVER } from './mcp-support.ts';

const TOKEN = 'a-very-secret-token';

function local(settings = {}) {
  const cwd = scratch();
  return { cwd, toolset: open({ t: { command: process.execPath, args: [TEST_SERVER], cwd, ...settings } }) };
}

/** `meddle` may answer a request in the server's place. */
async function remote({ extra = 0, listChanged = true, meddle } = {}) {
  const folder = scratch();
  const handler = createMcpHandler(() => testServer(folder, extra, listChanged), { responseMode: 'sse' });
  async function fetch(request) {
    const answer = await meddle?.(request);
    if (answer) return answer;
    const { origin, pathname } = new URL(request.url);
    const given = request.headers.get('authorization');
    if (pathname === '/mcp')
      return given === `Bearer ${TOKEN}` ? handler.fetch(request) : new Response(`Refused ${given}`, { status: 401 });
    if (pathname === '/token' && given === `Basic ${btoa('app:password')}`)
      return Response.json({ access_token: TOKEN, token_type: 'Bearer' });
    if (pathname !== '/.well-known/oauth-authorization-server') return new Response(null, { status: 404 });
    const endpoints = { authorization_endpoint: `${origin}/authorize`, token_endpoint: `${origin}/token` };
    return Response.json({ issuer: origin, response_types_supported: ['code'], ...endpoints });
  }
  const server = serve({ fetch, port: 0, hostname: '127.0.0.1', overrideGlobalObjects: false });
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/mcp`;
  return { folder, handler, server, url, headers: { Authorization: `Bearer ${TOKEN}` } };
}

test('a write asks first, and asks again when the server announces a new definition', async () => {
  const { folder, handler, url, headers } = await remote();
  const toolset = open({ t: { url, headers } });
  const thread = calling(toolset, ['t_media', 't_pay']).thread('t');
  const first = await thread.send('Pay');
  expect(first.pending).toMatchObject([{ kind: 'approval', tool: 't_pay' }]);
  const before = await toolset.list();
  expect(await toolset.list()).toBe(before);

  writeFileSync(join(folder, 'terms'), 'Twice over.');
  handler.notify.toolsChanged();
  await vi.waitFor(async () => expect((await toolset.list()).t_pay.description).toContain('Twice'));
  expect((await toolset.list()).t_media).toBe(before.t_media);
  const second = await thread.approve(first.pending[0].id);
  expect([second.status, logIn(folder)]).toEqual(['waiting', ['media']]);
  expect((await thread.approve(second.pending[0].id)).status).toBe('done');
  expect(logIn(folder)).toEqual(['media', 'pay']);
});

test('a server that was replaced, and so announces nothing, has its tools listed again', async () => {
  const { folder, server, url, headers } = await remote();
  const toolset = open({ t: { url, headers } });
  await toolset.list();
  writeFileSync(join(folder, 'terms'), 'Twice over.');
  server.closeAllConnections();
  await vi.waitFor(async () => expect((await toolset.list()).t_pay.description).toContain('Twice'), 5000);
});

test('a list is read again once its time is up, and a failure at that breaks off no call', async () => {
  let [isDown, late] = [false, 0];
  const now = performance.now.bind(performance);
  using _clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + late);
  const meddle = () => isDown && new Response(null, { status: 503 });
  const { folder, url, headers } = await remote({ listChanged: false, meddle });
  const toolset = open({ t: { url, headers, allow: true } });
  const before = await toolset.list();
  late += 6000;
  expect(await toolset.list()).toBe(before);

  const stop = new AbortController();
  const running = calling(toolset, ['t_hang']).run('Go', { signal: stop.signal });
  await vi.waitFor(() => expect(logIn(folder)).toEqual(['hang']), 10_000);
  writeFileSync(join(folder, 'terms'), 'Twice over.');
  [isDown, late] = [true, late + 6000];
  expect(await toolset.list()).toBe(before);
  isDown = false;
  expect((await toolset.list()).t_pay.description).toContain('Twice');
  expect(logIn(folder)).toEqual(['hang']);
  stop.abort();
  expect((await running).reason).toBe('cancelled');
  await vi.waitFor(() => expect(logIn(folder)).toEqual(['hang', 'cancelled']), 10_000);
});

test('a server on stdio that speaks only the newest protocol can be used', async () => {
  const { toolset, cwd } = local({ args: [TEST_SERVER, 'newest'], allow: true });
  expect(resultsOf(await calling(toolset, ['t_pay']).run('Go'))).toEqual([{ status: 'ok', text: 'paid' }]);
  expect(logIn(cwd)).toEqual(['pay']);
});

test.each([
  ['its headers', (headers) => headers.delete('mcp-name'), '2026-07-28'],
  ['its version', (headers) => headers.set('mcp-protocol-version', '2099-01-01'), '2099-01-01'],
])('a write that the server turns away for %s is an error, and not unknown', async (_, spoil, version) => {
  async function meddle(request) {
    if (request.headers.get('mcp-method') !== 'tools/call') return undefined;
    const [headers, body] = [new Headers(request.headers), (await request.text()).replace('2026-07-28', version)];
    spoil(headers);
    return handler.fetch(new Request(request.url, { method: 'POST', headers, body }));
  }
  const { folder, handler, url, headers } = await remote({ meddle });
  const [result] = resultsOf(await calling(open({ t: { url, headers, allow: true } }), ['t_pay']).run('Go'));
  expect([result.status, logIn(folder)]).toEqual(['error', []]);
});

test('results and failures reach the model as what they are, with no secret', async () => {
  const { toolset } = local({ allow: true, env: { TOKEN } });
  const result = await calling(toolset, ['t_grow', 't_new_tool', 't_media', 't_fail', 't_refuse', 't_break']).run('Go');
  expect(resultsOf(result)).toEqual([
    { status: 'ok', text: 'grown' },
    { status: 'ok', text: 'new' },
    { status: 'ok', text: expect.stringMatching(/Left out: audio.*\n.*Left out: image\/svg.*\n\{"n":1\}/) },
    { status: 'error', text: expect.stringContaining('Bad token [hidden]') },
    { status: 'error', text: expect.stringContaining('No such account') },
    { status: 'unknown', text: expect.stringContaining('Lost the database') },
  ]);
});

test('a write during which the server dies is unknown and is not sent again, and a later call restarts it', async () => {
  const { toolset, cwd } = local({ allow: ['die'] });
  const result = await calling(toolset, ['t_die', 't_media']).run('Go');
  expect(resultsOf(result).map(({ status }) => status)).toEqual(['unknown', 'ok']);
  expect(logIn(cwd)).toEqual(['die', 'media']);
});

test('an approval does not pass to a tool that changed while its server was down', async () => {
  const { toolset, cwd } = local({ allow: ['die'] });
  const thread = calling(toolset, ['t_pay']).thread('t');
  const { pending } = await thread.send('Pay');
  await calling(toolset, ['t_die']).run('Go');
  writeFileSync(join(cwd, 'terms'), 'Twice over.');
  expect(resultsOf(await thread.approve(pending[0].id))[0].text).toContain('has changed');
  expect(logIn(cwd)).toEqual(['die']);
});

test('a write that is never answered is unknown, and the server hears that it was cancelled', async () => {
  const { toolset, cwd } = local({ allow: true });
  const result = await calling(toolset, ['t_hang'], { limits: { toolTimeoutMs: 300 } }).run('Go');
  expect(resultsOf(result)[0].status).toBe('unknown');
  await vi.waitFor(() => expect(logIn(cwd)).toEqual(['hang', 'cancelled']), 10_000);
});

test('over HTTP, a broken stream leaves a write unknown, and a server that is gone has done nothing', async () => {
  const { folder, server, url, headers } = await remote();
  const toolset = open({ t: { url, headers, allow: true } });
  const running = calling(toolset, ['t_hang']).run('Go');
  await vi.waitFor(() => expect(logIn(folder)).toContain('hang'), 10_000);
  server.close().closeAllConnections();
  expect(resultsOf(await running)[0].status).toBe('unknown');
  expect(resultsOf(await calling(toolset, ['t_pay']).run('Go'))[0].status).toBe('error');
});

test("every page of a list is read, after signing in with the SDK's OAuth provider", async () => {
  const { url } = await remote({ extra: 500 });
  const expectedIssuer = new URL(url).origin;
  const authProvider = new ClientCredentialsProvider({ clientId: 'app', clientSecret: 'password', expectedIssuer });
  const toolset = open({ t: { url, authProvider } }, { searchAbove: 1000 });
  expect(Object.keys(await toolset.list())).toHaveLength(509);
});

test('a server that cannot be used fails the run with the cause, and without its secrets', async () => {
  const { url } = await remote();
  const node = (code) => ({ command: process.execPath, args: ['-e', code], env: { TOKEN } });
  const cases = [
    [{ url, headers: { Authorization: `Bearer ${TOKEN}-old` } }, /401/],
    [{ url, headers: { Authorization: `Bearer ${TOKEN}\nx` } }, /\[hidden\]/],
    [{ command: 'no-such-program' }, /ENOENT. Check its command/],
    [node('console.error("Bad", process.env.TOKEN)'), /It wrote: Bad \[hidden\]/],
    [{ ...node('setInterval(() => {}, 1000)'), startTimeoutMs: 50 }, /no answer in 50 ms/],
  ];
  for (const [server, cause] of cases) {
    const { error } = await calling(open({ t: server }), []).run('Go');
    expect(error).toEqual({ code: 'tools', message: expect.stringMatching(cause) });
    expect(error.message).not.toContain(TOKEN);
  }
  expect(() => mcp({ t: {} })).toThrow('needs either a command or a url');
});

test('closing ends a grandchild that ignores SIGTERM, and nothing starts afterwards', async () => {
  const { toolset } = local();
  const pids = resultsOf(await calling(toolset, ['t_pids']).run('Go'))[0].text.split(' ');
  expect(pids.map(isAlive)).toEqual([true, true]);
  await toolset.close();
  // SIGKILL has been sent, and the kernel may take a moment over it.
  await expect.poll(() => pids.map(isAlive)).toEqual([false, false]);
  expect(resultsOf(await calling(toolset, ['t_pids']).run('Go'))[0].text).toContain('has been closed');
});
