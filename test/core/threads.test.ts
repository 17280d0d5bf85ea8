import { memory } from 'agentchart';
import * as fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { anyTool, call, calling, DONE, gate, never, scripted, statusesIn, textsIn } from '../support/agents.ts';
import { askingFor, firstId, REFUND, shop } from '../support/shop.ts';

const said = ({ messages }) => messages.filter(({ role }) => role === 'user').map(({ content }) => content);

test('a thread remembers, and can be read, listed and deleted', async () => {
  const { agent, requests } = shop();
  const [one, two] = [agent.thread('one', { owner: 'a' }), agent.thread('two', { owner: 'b' })];
  expect(await one.read()).toBeUndefined();
  await one.deny(firstId(await one.send('First')));
  const waiting = await one.send('Second');
  await two.send('Third');
  await two.cancel();

  const asked = requests.length;
  expect(await agent.thread('one').read()).toMatchObject({ ...waiting, owner: 'a' });
  expect(said(waiting)).toEqual(['First', 'Second']);
  expect(await agent.threads({ status: 'waiting' })).toMatchObject([{ id: 'one', owner: 'a' }]);
  expect(await agent.threads({ owner: 'b' })).toMatchObject([{ id: 'two', status: 'stopped' }]);
  expect(requests).toHaveLength(asked);
  await one.delete();
  expect(await agent.threads()).toMatchObject([{ id: 'two' }]);
  expect(await one.approve(firstId(waiting))).toMatchObject({
    error: { code: 'notFound' },
    ignored: expect.any(String),
  });
});

test('each method streams its events, and ends with its result', async () => {
  const thread = shop().agent.thread('t');
  const sent = await Array.fromAsync(thread.stream.send('Refund'));
  expect(sent.slice(-2).map(({ type }) => type)).toEqual(['waiting', 'finish']);
  const approved = await Array.fromAsync(thread.stream.approve(firstId(sent.at(-1).result)));
  expect(approved.map(({ type }) => type)).toEqual(expect.arrayContaining(['call', 'result', 'text']));
  expect(approved.at(-1).result.status).toBe('done');
  expect(await Array.fromAsync(thread.stream.resume())).toMatchObject([{ type: 'finish', result: { status: 'done' } }]);
});

test("another owner's handle sees nothing and changes nothing", async () => {
  const { agent } = shop();
  await agent.thread('t', { owner: 'a' }).send('Secret');
  const theirs = agent.thread('t', { owner: 'b' });
  for (const result of [await theirs.send('Hi'), await theirs.resume(), await theirs.cancel()]) {
    expect(result).toMatchObject({ error: { code: 'forbidden' }, messages: [], pending: [] });
  }
  await expect(theirs.fork()).rejects.toThrow('does not belong');
  await expect(theirs.delete()).rejects.toThrow('does not belong');
  expect([await theirs.read(), await theirs.journal()]).toEqual([undefined, []]);
});

test('a wrong id or resolution is refused by name', async () => {
  const { agent } = shop();
  expect(() => agent.thread('')).toThrow("A thread's id must be text");
  expect(() => agent.thread('t', { owner: 7 })).toThrow('An owner must be text');
  await expect(agent.thread('t').resolve('x', { result: 1, retry: true })).rejects.toThrow('A resolution is one of');
});

describe('steering', () => {
  test('a message sent during a run is read at the next think, and both calls give that ending', async () => {
    const slow = gate();
    const { agent, requests } = scripted([calling(call('slow')), DONE], { tools: { slow: anyTool(slow.wait) } });
    const first = agent.thread('t').send('One');
    await slow.entered;
    const second = agent.thread('t').send('Two');
    await vi.waitFor(async () => expect((await agent.thread('t').read()).inbox).toEqual(['Two']));
    slow.open('ok');
    expect(await second).toEqual(await first);
    expect(said(requests[1])).toEqual(['One', 'Two']);
  });

  test('a message waits for a run that takes longer than a lease', async () => {
    const slow = gate();
    const { agent } = scripted([calling(call('slow')), DONE], { tools: { slow: anyTool(slow.wait) } });
    const first = agent.thread('t').send('One');
    await slow.entered;
    const second = agent.thread('t').send('Two');
    expect((await agent.thread('t').resume()).error.code).toBe('busy');
    slow.open('ok');
    expect([(await first).status, (await second).status]).toEqual(['done', 'done']);
  });

  test('a stopped run keeps its inbox, and resume answers it', async () => {
    const stuck = gate();
    const { agent } = scripted([calling(call('stuck')), DONE], { tools: { stuck: anyTool(stuck.wait) } });
    const thread = agent.thread('t');
    const runs = [thread.send('One'), stuck.entered.then(() => thread.send('Two'))];
    await vi.waitFor(async () => expect((await thread.read()).inbox).toEqual(['Two']));
    await thread.cancel();
    expect(await Promise.all(runs)).toMatchObject([{ reason: 'cancelled' }, { reason: 'cancelled' }]);
    expect(said(await thread.resume())).toEqual(['One', 'Two']);
  });

  test('however sends and store calls interleave, each message is answered once', async () => {
    const property = fc.asyncProperty(fc.array(fc.nat(6), { minLength: 20 }), async (delays) => {
      const inner = memory();
      let calls = 0;
      const lag = async () => {
        for (let left = delays[calls++ % delays.length] * 4; left > 0; left--) await null;
      };
      const slowly =
        (name) =>
        (...args) =>
          lag().then(() => inner[name](...args).finally(lag));
      const { agent } = scripted(() => lag().then(() => DONE), {
        store: { ...inner, read: slowly('read'), append: slowly('append') },
      });
      const sends = ['a', 'b', 'b', 'c'].map((id) => lag().then(() => agent.thread('t').send(id, { id })));
      for (const result of await Promise.all(sends)) expect(result.error).toBeUndefined();
      const state = await agent.thread('t').read();
      expect(said(state).sort()).toEqual(['a', 'b', 'c']);
      expect(state.messages.at(-1).role).toBe('assistant');
    });
    await fc.assert(property, { seed: 3, numRuns: 30 });
  });
});

test('a run that waits goes on by its threadId, and one that ended leaves only its keys', async () => {
  const { agent, ledger } = shop({ refund: { key: ({ id }) => id, approval: ({ id }) => id !== 'A1' } });
  await agent.run('Refund');
  expect(await agent.threads()).toEqual([]);
  expect(statusesIn(await agent.run('Again'))).toEqual(['duplicate']);

  const asking = shop({ ledger });
  const waiting = await asking.agent.run('Refund', { context: 'requester' });
  expect((await asking.agent.thread(waiting.threadId).approve(firstId(waiting))).status).toBe('done');
  expect(ledger).toEqual([REFUND.args, { ...REFUND.args, context: 'requester' }]);
});

test('a failed run is resumed where it was', async () => {
  const { agent, ledger } = shop({ refund: { approval: false }, script: [calling(REFUND), new Error('Down'), DONE] });
  expect((await agent.thread('t').send('Refund')).status).toBe('failed');
  expect(await agent.thread('t').resume()).toMatchObject({ status: 'done', steps: 2 });
  expect(ledger).toHaveLength(1);
});

test('limits count across resumes', async () => {
  const { agent } = shop({ script: () => calling(REFUND), limits: { maxSteps: 2 } });
  const thread = agent.thread('t');
  const second = await thread.approve(firstId(await thread.send('Refund')));
  expect(await thread.approve(firstId(second))).toMatchObject({ status: 'stopped', reason: 'maxSteps' });
});

test('deleting a running thread cancels it first', async () => {
  const stuck = gate();
  const { agent } = scripted(() => stuck.wait());
  const running = agent.thread('t').send('Hi');
  await stuck.entered;
  await agent.thread('t').delete();
  expect([(await running).reason, await agent.threads()]).toEqual(['cancelled', []]);
});

test('a result that comes after its timeout is still recorded', async () => {
  const late = gate();
  const thread = shop({ refund: { approval: false, effect: 'write', run: late.wait, timeoutMs: 5 } }).agent.thread('t');
  expect(statusesIn(await thread.send('Refund'))).toEqual(['unknown']);
  late.open('Paid.');
  await vi.waitFor(async () => expect(textsIn(await thread.read())).toEqual(['Paid.']));
  expect((await thread.read()).unknown).toEqual([]);
});

describe('business keys', () => {
  const refund = { approval: false, key: ({ id }) => id };

  test('a key outlives its thread, and only its owner sees the earlier call', async () => {
    const { agent, ledger } = shop({ refund });
    await agent.thread('one', { owner: 'a' }).send('Refund');
    await agent.thread('one').delete();
    expect(textsIn(await agent.thread('two', { owner: 'a' }).send('Refund'))[0]).toMatch(/"amount":5.*Paid/);
    expect(textsIn(await agent.thread('three', { owner: 'b' }).send('Refund'))[0]).not.toMatch(/amount|Paid/);
    expect(ledger).toHaveLength(1);
  });

  test('a key whose outcome is unknown makes other threads wait for a person', async () => {
    const run = vi.fn().mockImplementationOnce(never).mockReturnValue('Paid.');
    const { agent } = shop({ refund: { ...refund, run, timeoutMs: 5 } });
    await agent.thread('one').send('Refund');
    const patient = agent.with({ tools: { refund: { ...agent.options.tools.refund, timeoutMs: 9000 } } }).thread('two');
    const waiting = await patient.send('Refund');
    expect(waiting.pending).toMatchObject([{ kind: 'unknown' }]);
    expect(statusesIn(await patient.resolve(firstId(waiting), { error: 'It never arrived.' }))).toEqual(['ok']);
    expect(run).toHaveBeenCalledTimes(2);
  });
});

describe('after a deploy', () => {
  test('a thread goes on with new instructions and another model', async () => {
    const { agent, ledger } = shop({ instructions: 'Old' });
    const waiting = await agent.thread('t').send('Refund');
    const next = shop({ store: agent.store, ledger, instructions: 'New' });
    expect((await next.agent.thread('t').approve(firstId(waiting))).status).toBe('done');
    expect([next.requests[0].instructions, ledger.length]).toEqual(['New', 1]);
  });

  test('the model is told that an approved tool is gone', async () => {
    const { agent } = shop();
    const waiting = await agent.thread('t').send('Refund');
    const result = await agent.with({ tools: {} }).thread('t').approve(firstId(waiting));
    expect(textsIn(result)[0]).toContain('There is no tool "refund"');
  });
});

describe('a fork', () => {
  test('has fresh approvals, and leaves its source alone', async () => {
    const { agent, ledger } = shop();
    const waiting = await agent.thread('t').send('Refund');
    const copy = await agent.thread('t').fork();
    expect(await copy.approve(firstId(waiting))).toHaveProperty('ignored');
    expect(firstId(await copy.resume())).not.toBe(firstId(waiting));
    expect(await agent.thread('t').read()).toMatchObject(waiting);
    expect(ledger).toEqual([]);
  });

  test('asks before a write whose result was edited away, and so does a fork of it', async () => {
    const script = ({ messages }) => (messages.at(-1).calls?.[0].result.status === 'ok' ? DONE : calling(REFUND));
    const { agent, ledger } = shop({ refund: { approval: false }, script });
    const messages = structuredClone((await agent.thread('t').send('Refund')).messages.slice(0, 2));
    messages[1].calls[0].result = { status: 'error', text: 'Declined.' };
    const copy = await agent.thread('t').fork({ messages });
    expect((await copy.resume()).pending).toMatchObject([{ kind: 'approval' }]);
    expect((await (await copy.fork({ at: 1 })).resume()).pending).toMatchObject([{ kind: 'approval' }]);
    expect(ledger).toHaveLength(1);
  });

  test('repeats reads freely, and never takes the place of another thread', async () => {
    const look = anyTool(() => 'seen', { effect: 'read' });
    const thread = scripted(askingFor(call('look')), { tools: { look } }).agent.thread('t');
    await thread.send('Look');
    expect((await (await thread.fork({ at: 1 })).resume()).status).toBe('done');
    await expect(thread.fork({ id: 't' })).rejects.toThrow('already a thread');
    await expect(thread.fork({ at: 9 })).rejects.toThrow('0 to 3 here');
  });
});
