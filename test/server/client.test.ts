import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createAgent, ModelError, tool } from '../../src/index.ts';
import { sqlite } from '../../src/stores/sqlite.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { puppet, refunder, serve, until } from './support.ts';

async function shows(chat, state) {
  await until(() => expect(chat.getSnapshot()).toMatchObject(state));
  return chat.getSnapshot();
}

/** A network that counts what it carries, and can be cut. */
function network() {
  const wire = { bytes: 0, cut: () => {} };
  const carry = async (url, init) => {
    const response = await fetch(url, init);
    if (!url.endsWith('/events')) return response;
    const tap = new TransformStream({
      start: (controller) => {
        wire.cut = () => controller.error(new Error('Cut.'));
      },
      transform(chunk, controller) {
        wire.bytes += chunk.length;
        controller.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(tap), response);
  };
  return { wire, fetch: carry };
}

test('a client that loses its connection misses nothing, and its messages keep their identity', async () => {
  const { model, turn } = puppet();
  const { wire, fetch } = network();
  const chat = (await serve(createAgent({ model }))).chat('ada', 'a/b ü', { fetch });
  await shows(chat, { status: 'idle' });
  await chat.send('Hi');
  const { say, end } = await turn(0);
  say('One ');
  const before = await shows(chat, { status: 'running', state: 'think', text: 'One ' });
  wire.cut();
  say('two ');
  expect((await shows(chat, { text: 'One two ' })).messages).toBe(before.messages);
  end({ text: 'One two three' });
  const after = await shows(chat, { status: 'done', text: '', messages: [{}, { text: 'One two three' }] });
  expect(after.messages[0]).toBe(before.messages[0]);
});

test('a send whose answer is lost is repeated, and adds one message', async () => {
  let posts = 0;
  const lossy = async (url, init) => {
    const response = await fetch(url, init);
    if (init.method === 'POST' && ++posts === 1) throw new TypeError('Lost.');
    return response;
  };
  const agent = createAgent({ model: scriptedModel(() => ({ text: 'Hello.' })) });
  const chat = (await serve(agent)).chat('ada', 't', { fetch: lossy });
  await chat.send('Hi');
  await shows(chat, { status: 'done', error: undefined, messages: [{ content: 'Hi' }, { text: 'Hello.' }] });
  expect(posts).toBe(2);
});

test('the text of a failed attempt is taken back, a message steers, and cancel stops the run', async () => {
  const { model, turn } = puppet();
  const chat = (await serve(createAgent({ model }))).chat('ada', 't');
  await chat.send('Hi');
  (await turn(0)).say('Wrong');
  await shows(chat, { text: 'Wrong' });
  (await turn(0)).fail(Object.assign(new ModelError('overloaded', 'Busy.'), { retryable: true, retryAfterMs: 1 }));
  (await turn(1)).say('Right, and longer');
  await chat.send('More');
  await shows(chat, { text: 'Right, and longer', messages: [{ content: 'Hi' }, { content: 'More' }] });
  await chat.cancel();
  await shows(chat, { status: 'stopped', reason: 'cancelled', text: '' });
});

test('a refusal shows as an error until the next action', async () => {
  const chat = (await serve(refunder().agent)).chat('ada', 't');
  await chat.send('Refund');
  const [{ id }] = (await shows(chat, { status: 'waiting', state: 'approve' })).pending;
  await chat.approve(id);
  await shows(chat, { status: 'waiting', error: { code: 'forbidden' } });
  await chat.deny(id, 'No.');
  await shows(chat, {
    status: 'done',
    error: undefined,
    messages: [{}, { calls: [{ result: { status: 'denied' } }] }, {}],
  });
});

test('a client sees what another connection to the store does, and never a later owner of the id', async () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'server-'));
  const [here, there] = [0, 1].map(() => refunder({ store: sqlite(join(folder.path, 'threads.db')) }).agent);
  const chat = (await serve(here)).chat('ada', 't');
  await shows(chat, { status: 'idle' });
  await there.thread('t', { owner: 'ada' }).send('Refund');
  await shows(chat, { status: 'waiting', pending: [{ tool: 'refund' }] });

  await there.thread('t').delete();
  for (const text of ['Private', 'Private', 'Private']) await there.thread('t', { owner: 'bob' }).send(text);
  expect(JSON.stringify(await shows(chat, { error: { code: 'notFound' } }))).not.toContain('Private');
});

test('traffic is linear in the run', async () => {
  async function bytesFor(steps) {
    const run = () => new Promise((resolve) => setImmediate(resolve, 'x'.repeat(500)));
    const look = tool({ description: 'Look.', input: { type: 'object' }, effect: 'read', run });
    const model = scriptedModel(({ messages: { length } }) =>
      length > steps ? { text: 'Done.' } : { calls: [{ name: 'look', args: { length } }] },
    );
    const { wire, fetch } = network();
    const agent = createAgent({ model, tools: { look }, limits: { maxSteps: 200 } });
    const chat = (await serve(agent)).chat('ada', 't', { fetch });
    await shows(chat, { status: 'idle' });
    await chat.send('Go');
    expect((await shows(chat, { status: 'done' })).messages).toEqual((await agent.thread('t').read()).messages);
    return wire.bytes;
  }
  expect(await bytesFor(100)).toBeLessThan(15 * (await bytesFor(10)));
});

test('a result that comes after its step has closed reaches a client', async () => {
  const { model, turn } = puppet();
  const { promise, resolve } = Promise.withResolvers();
  const pay = tool({ description: 'Pay.', input: { type: 'object' }, effect: 'write', run: () => promise });
  const chat = (await serve(createAgent({ model, tools: { pay }, limits: { toolTimeoutMs: 20 } }))).chat('ada', 't');
  const withResult = (status) => ({ messages: [{}, { calls: [{ result: { status } }] }] });
  await chat.send('Pay');
  (await turn(0)).end({ calls: [{ name: 'pay', args: {} }] });
  (await turn(1)).say('So');
  await shows(chat, { ...withResult('unknown'), text: 'So' });
  resolve('Paid.');
  await shows(chat, withResult('ok'));
});
