import { get } from 'node:http';
import { openInspector } from 'agentchart/inspector';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { anyTool, call, calling, DONE, scripted } from '../support/agents.ts';
import { firstId, shop } from '../support/shop.ts';

async function inspect(agent, options) {
  const inspector = await openInspector(agent, options);
  onTestFinished(inspector.close);
  const { origin, hash } = new URL(inspector.url);
  const authorization = `Bearer ${hash.replace('#token=', '')}`;
  const api = (path, init) => fetch(`${origin}/api/${path}`, { ...init, headers: { authorization, ...init?.headers } });
  const command = (body) => api('command', { method: 'POST', body: JSON.stringify(body) });
  /** A new viewer's updates, up to the first that passes the test. */
  async function view(thread, isLast) {
    const { body } = await api(`updates?thread=${thread}`);
    const updates = [];
    for await (const { data } of body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream())) {
      if (updates.push(JSON.parse(data)) && isLast(updates.at(-1))) break;
    }
    return updates;
  }
  return { inspector, origin, authorization, api, command, view };
}

const hasEnd = ({ items = [] }) => items.some(({ fact }) => fact?.type === 'run.ended');
const itemsIn = (updates) => updates.flatMap(({ items = [] }) => items);

test('only its own page, with the token, gets in', async () => {
  const { origin, api, authorization, command } = await inspect(shop().agent);
  expect((await fetch(`${origin}/api/updates`)).status).toBe(401);
  expect((await api('updates', { headers: { origin: 'http://other.test' } })).status).toBe(403);
  const rebound = await new Promise((resolve) =>
    get(`${origin}/api/updates`, { headers: { authorization, host: 'other.test' } }, resolve),
  );
  expect(rebound.resume().statusCode).toBe(403);
  expect((await command({ type: 'call.settled', thread: 't' })).status).toBe(400);
  expect((await command({ type: 'send', text: 'x'.repeat(5e6) })).status).toBe(413);
});

test('a misspelt option is refused, so that it cannot leave the page able to approve', async () => {
  await expect(openInspector(shop().agent, { readonly: true })).rejects.toThrow('no option "readonly"');
});

test('a late viewer sees all of a run, with the guards that chose, and never its context', async () => {
  const { agent } = shop({ refund: { approval: false } });
  const { inspector, view } = await inspect(agent);
  const { threadId } = await agent.run('Refund', { context: 'a secret' });
  const updates = await view(threadId, hasEnd);
  const items = itemsIn(updates);
  const guards = items
    .filter(({ type }) => type === 'transition')
    .map(({ edge }) => updates[0].about.edges[edge].guard);
  expect(guards).toEqual(expect.arrayContaining(['hasCalls', 'canStartCall', 'allSettled', 'isAnswer']));
  expect(items.filter(({ type }) => type === 'request').map(({ tools }) => tools?.length)).toEqual([1, undefined]);
  expect(JSON.stringify(updates)).not.toContain('a secret');
  await inspector.close();
  expect(await agent.threads()).toEqual([]);
});

test('a thread that ran before is shown, and a fork of it asks before its write', async () => {
  const { agent, ledger } = shop({ refund: { approval: false } });
  await agent.thread('t').send('Refund');
  const { view, command } = await inspect(agent);
  expect(itemsIn(await view('t', hasEnd))).toHaveLength((await agent.thread('t').journal()).length);
  const { thread } = await (
    await command({ type: 'fork', thread: 't', at: 1, edit: { text: 'Refund, please' } })
  ).json();
  const state = await vi.waitUntil(() =>
    agent
      .thread(thread)
      .read()
      .then((read) => read.status === 'waiting' && read),
  );
  expect([state.messages[0].content, ledger.length]).toEqual(['Refund, please', 1]);
  await command({ type: 'approve', thread, id: firstId(state) });
  await view(thread, hasEnd);
  expect(ledger).toHaveLength(2);
});

test('a viewer that stops reading holds up no run, and traffic grows with the run', async () => {
  const script = ({ messages }) =>
    messages.length > Number(messages[0].content) ? DONE : calling(call('look', { n: messages.length }));
  const look = anyTool(() => 'x'.repeat(30_000), { effect: 'read' });
  const { agent } = scripted(script, { tools: { look }, limits: { maxSteps: 1000 } });
  const { api, view } = await inspect(agent);
  const stalled = await api('updates?thread=200');
  const bytes = [];
  for (const steps of ['20', '200']) {
    expect((await agent.thread(steps).send(steps)).status).toBe('done');
    bytes.push(JSON.stringify(await view(steps, hasEnd)).length);
  }
  expect(bytes[1] / bytes[0]).toBeLessThan(10.5);
  await stalled.body.cancel();
});

test('an export holds the thread as data that cannot close its script', async () => {
  const { agent } = scripted([{ text: '</script><script>alert(1)</script>$&' }]);
  const { inspector } = await inspect(agent);
  await agent.thread('t').send('Hi');
  const [, json] = /<script id="saved"[^>]*>(.*?)<\/script>/s.exec(await inspector.exportThread('t'));
  expect(JSON.stringify(JSON.parse(json))).toContain('</script><script>alert(1)</script>$&');
  await expect(inspector.exportThread('other')).rejects.toThrow('no thread "other"');
});

test("another agent's thread cannot be approved from the page", async () => {
  const { agent } = shop();
  const waiting = await agent.thread('t').send('Refund');
  const { command } = await inspect(agent.with({ tools: {} }));
  const refusal = await command({ type: 'approve', thread: 't', id: firstId(waiting) });
  expect((await refusal.json()).message).toContain('needs the tool "refund"');
  expect(await agent.thread('t').read()).toMatchObject(waiting);
});

test('a long thread is sent end first, from the start of a step, and then whole', async () => {
  let n = 0;
  const tools = { look: anyTool(({ n }) => n, { effect: 'read' }) };
  const { agent } = scripted(() => (n < 500 ? calling(call('look', { n: n++ })) : DONE), {
    tools,
    limits: { maxSteps: 501 },
  });
  const { view } = await inspect(agent);
  await agent.thread('t').send('Go');
  const updates = await view('t', (update) => update.type === 'items' && hasEnd(update));
  const [preview, ...parts] = updates.filter(({ items }) => items);
  const items = itemsIn(parts).filter(({ type }) => type === 'fact');
  expect(items).toHaveLength((await agent.thread('t').journal()).length);
  const { length: total } = itemsIn(parts);
  expect(parts.map((part) => part.total)).toEqual([total, total]);
  expect(preview).toEqual({ type: 'preview', items: items.slice(-preview.items.length) });
  expect(items.at(-preview.items.length - 1).fact.type).toBe('step.closed');
  expect(preview.items.length).toBeLessThan(120);
});
