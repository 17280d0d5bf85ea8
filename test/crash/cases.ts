// What approvals and writes must survive, with real processes and a ledger file. Each kind of store runs all of it.
import { fork } from 'node:child_process';
import { on, once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test, vi } from 'vitest';
import { subThreadId } from '../../src/sub-threads.ts';
import { callsIn, statusesIn } from '../support/agents.ts';
import { linesOf, shopAgent } from './shop.ts';

/** `addressIn` gives the address of an empty store, and may use the folder and the test's `onTestFinished`. `always` is passed to `shopAgent`. */
export function crashCases(addressIn, always = {}) {
  const scenario = (title, options, body) =>
    test.concurrent(title, async ({ expect, onTestFinished }) => {
      const folder = mkdtempSync(join(tmpdir(), 'agentchart-crash-'));
      const shop = {
        ...always,
        ...options,
        address: await addressIn(folder, onTestFinished),
        ledger: join(folder, 'ledger.jsonl'),
      };
      const agent = await shopAgent(shop);
      const children = [];
      onTestFinished(async () => {
        for (const child of children) child.kill('SIGKILL');
        await agent.store.close();
        rmSync(folder, { recursive: true, maxRetries: 3 });
      });

      async function spawn(changes = {}) {
        const child = fork(join(import.meta.dirname, 'shop-process.ts'), [JSON.stringify({ ...shop, ...changes })], {
          execArgv: [],
        });
        children.push(child);
        const hear = async (field) => {
          for await (const [message] of on(child, 'message', { close: ['exit'] }))
            if (message[field]) return message[field];
          throw new Error(`The process ended before it sent "${field}".`);
        };
        const start = (method, args, thread = 't') => child.send({ thread, method, args });
        await hear('ready');
        return {
          child,
          hear,
          call: (...command) => start(...command) && hear('result'),
          enter: (...command) => start(...command) && hear('inside'),
          kill: () => child.kill('SIGKILL') && once(child, 'exit'),
        };
      }

      const thread = agent.thread('t');
      const ask = async (text) => (await thread.send(text)).pending[0].id;
      async function killInsideWrite(holdAt = 'after') {
        const id = await ask('A1:5');
        const other = await spawn({ holdAt });
        await other.enter('approve', [id]);
        await other.kill();
      }
      const paid = () => linesOf(shop.ledger).map(({ amount }) => amount);
      await body({ expect, agent, thread, spawn, ask, killInsideWrite, paid });
    });

  scenario('a new process approves', {}, async ({ expect, thread, spawn, ask, paid }) => {
    const id = await ask('A1:5');
    expect(paid()).toEqual([]);
    const result = await (await spawn()).call('approve', [id, { by: 'manager' }]);
    expect(result).toMatchObject({ status: 'done', text: 'ok' });
    expect(paid()).toEqual([5]);
    const answers = (await thread.journal()).filter(({ fact }) => fact.type === 'call.answered');
    expect(answers).toMatchObject([{ fact: { answer: { approved: true, by: 'manager', at: expect.any(Number) } } }]);
  });

  scenario('a new process denies', {}, async ({ expect, spawn, ask, paid }) => {
    const id = await ask('A1:5');
    const result = await (await spawn()).call('deny', [id, 'It is too late.']);
    expect(result.status).toBe('done');
    expect(JSON.stringify(callsIn(result))).toMatch(always.nested ? 'denied' : 'It is too late.');
    expect(paid()).toEqual([]);
  });

  scenario(
    'after a kill inside the write, resume waits for resolve',
    {},
    async ({ expect, thread, killInsideWrite, paid }) => {
      await killInsideWrite();
      const { status, pending } = await thread.resume();
      expect({ status, pending }).toMatchObject({ status: 'waiting', pending: [{ kind: 'unknown', tool: 'refund' }] });
      expect((await thread.resume()).pending).toEqual(pending);
      expect(await thread.resolve(pending[0].id, { result: 'Paid.' })).toMatchObject({ status: 'done', text: 'ok' });
      expect(paid()).toEqual([5]);
    },
  );

  scenario(
    'a write that was killed before it paid is retried once, when asked',
    { keyed: true, reconciles: true },
    async ({ expect, thread, killInsideWrite, paid }) => {
      await killInsideWrite('before');
      const { pending } = await thread.resume();
      expect(paid()).toEqual([]);
      expect(await thread.resolve(pending[0].id, { retry: true })).toMatchObject({ status: 'done', text: 'ok' });
      expect(await thread.resolve(pending[0].id, { retry: true })).toHaveProperty('ignored');
      expect(paid()).toEqual([5]);
    },
  );

  scenario(
    'after a kill inside the write, reconcile finds the result',
    { reconciles: true },
    async ({ expect, thread, killInsideWrite, paid }) => {
      await killInsideWrite();
      expect(await thread.resume()).toMatchObject({ status: 'done', text: 'ok', unknown: [] });
      expect(paid()).toEqual([5]);
    },
  );

  scenario(
    'after a kill and a new message, the same refund is not made again',
    {},
    async ({ expect, thread, killInsideWrite, paid }) => {
      await killInsideWrite();
      let result = await thread.send('Did it work? A1:5');
      expect(statusesIn(result)[0]).toBe('unknown');
      while (result.pending[0].kind === 'approval') result = await thread.approve(result.pending[0].id);
      expect(result.pending).toMatchObject([{ kind: 'unknown' }]);
      expect(await thread.resolve(result.pending[0].id, { result: 'Paid.' })).toMatchObject({ status: 'done' });
      expect(paid()).toEqual([5]);
    },
  );

  scenario('four processes approve at once', {}, async ({ expect, spawn, ask, paid }) => {
    const id = await ask('A1:5');
    const four = await Promise.all([1, 2, 3, 4].map(() => spawn()));
    const results = await Promise.all(four.map((other) => other.call('approve', [id])));
    expect(results.filter(({ ignored }) => !ignored)).toMatchObject([{ status: 'done', text: 'ok' }]);
    expect(paid()).toEqual([5]);
  });

  scenario('an approval delivered twice does not approve the next refund', {}, async ({ expect, spawn, ask, paid }) => {
    const id = await ask('A1:5 A2:9000');
    const other = await spawn();
    const first = await other.call('approve', [id]);
    const second = await other.call('approve', [id]);
    expect(first.pending).toMatchObject([{ args: { amount: 9000 } }]);
    expect(second).toMatchObject({ status: 'waiting', pending: first.pending, ignored: expect.any(String) });
    expect(paid()).toEqual([5]);
  });

  scenario(
    'an approval that comes after the user changed their mind does nothing',
    {},
    async ({ expect, thread, spawn, ask, paid }) => {
      const id = await ask('A1:5');
      await thread.send('Never mind.');
      expect(await (await spawn()).call('approve', [id])).toMatchObject({
        status: 'done',
        ignored: expect.any(String),
      });
      expect(paid()).toEqual([]);
    },
  );

  scenario(
    'a write that pays and then throws is not made again',
    { approval: false, throws: true },
    async ({ expect, spawn, paid }) => {
      const result = await (await spawn()).call('send', ['A1:5 A1:5']);
      expect(result).toMatchObject({ status: 'waiting', pending: [{ kind: 'unknown' }] });
      expect(paid()).toEqual([5]);
    },
  );

  scenario(
    'of two threads that race for one business key, one pays',
    { approval: false, keyed: true },
    async ({ expect, spawn, paid }) => {
      const two = await Promise.all([spawn(), spawn()]);
      const results = await Promise.all(two.map((other, at) => other.call('send', ['A1:5'], `t${at}`)));
      expect(results.map(({ text }) => text).sort()).toEqual(['duplicate', 'ok']);
      expect(paid()).toEqual([5]);
    },
  );

  scenario(
    'a process that was frozen inside its write is taken over, and its late result is kept',
    {},
    async ({ expect, agent, thread, spawn, ask, paid }) => {
      const id = await ask('A1:5');
      const frozen = await spawn({ holdAt: 'before' });
      await frozen.enter('approve', [id]);
      frozen.child.kill('SIGSTOP');
      const { pending } = await thread.resume();
      expect(pending).toMatchObject([{ kind: 'unknown' }]);
      frozen.child.send({ release: true });
      frozen.child.kill('SIGCONT');
      expect(await frozen.hear('result')).toMatchObject({ status: 'failed', error: { code: 'takenOver' } });
      const [{ ref }] = callsIn(await thread.read());
      const payer = always.nested ? agent.thread(subThreadId('t', ref)) : thread;
      await vi.waitFor(async () => expect(statusesIn(await payer.read())).toEqual(['ok']), 10_000);
      // Even a person who has not heard of the late result cannot have it paid again.
      await thread.resolve(pending[0].id, { retry: true });
      expect(await thread.resume()).toMatchObject({ status: 'done', text: 'ok' });
      expect(paid()).toEqual([5]);
    },
  );

  scenario(
    'a process that is only slow keeps its thread, and reads a message sent meanwhile',
    {},
    async ({ expect, thread, spawn, ask, paid }) => {
      const id = await ask('A1:5');
      const slow = await spawn({ holdAt: 'before' });
      await slow.enter('approve', [id]);
      expect(await thread.resume()).toMatchObject({ status: 'failed', error: { code: 'busy' } });
      const steered = thread.send('Thanks.');
      await vi.waitFor(async () => expect((await thread.read()).inbox).toEqual(['Thanks.']), 10_000);
      slow.child.send({ release: true });
      expect(await steered).toMatchObject({ status: 'done', text: 'Fine.' });
      expect(paid()).toEqual([5]);
    },
  );

  scenario('a cancel reaches a run in another process', {}, async ({ expect, thread, spawn, ask }) => {
    const id = await ask('A1:5');
    const other = await spawn({ holdAt: 'after' });
    await other.enter('approve', [id]);
    const theirs = other.hear('result');
    const cancelled = await thread.cancel();
    expect(cancelled).toMatchObject({ status: 'stopped', reason: 'cancelled' });
    expect(statusesIn(cancelled)).toEqual(['unknown']);
    expect(await theirs).toMatchObject({ status: 'stopped', reason: 'cancelled' });
  });

  scenario(
    'a fork from before a write asks before it repeats it',
    { approval: false },
    async ({ expect, thread, spawn, paid }) => {
      await thread.send('A1:5');
      await thread.fork({ id: 'copy', at: 1 });
      const result = await (await spawn()).call('resume', [], 'copy');
      expect(result).toMatchObject({ status: 'waiting', pending: [{ kind: 'approval' }] });
      expect(paid()).toEqual([5]);
    },
  );
}
