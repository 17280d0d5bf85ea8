// Seeded runs of a real agent, past the bounds of the search.
import { createAgent, memory } from 'agentchart';
import { scriptedModel } from 'agentchart/testing';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { anyTool, call, callsIn, DONE } from '../support/agents.ts';
import { assertSendable } from './expected.ts';
import { movesAt } from './moves.ts';
import { play } from './play.ts';
import { WIDE } from './scenarios.ts';

const RUNS = Number(process.env.RUNS ?? 1);
const seeded = (numRuns) => ({ seed: 4, numRuns: numRuns * RUNS });

test('any interleaving of replies, results, decisions, messages, restores and cancels is as expected', async () => {
  const picks = fc.array(fc.noBias(fc.nat(999)), { maxLength: 60, size: 'max' });
  const property = fc.asyncProperty(picks, async (picks) => {
    await play(WIDE, (at, snapshot, { upsets }) => {
      // Most picks leave the upsets out, or few runs would get far.
      const moves = movesAt(snapshot, WIDE, picks[at] < 300 ? upsets : Infinity);
      return moves[picks[at] % moves.length];
    });
  });
  await fc.assert(property, seeded(100));
});

/** A process's view of the store, which dies at an append: just before it is stored, or just after. */
function mortal(store, { appends, isStored }) {
  let left = appends;
  const view = {
    ...store,
    isDead: () => left < 0,
    // No lease is waited out, since the process before this one is known to be dead.
    read: async (...args) => store.read(...args).then((stored) => stored && { ...stored, leased: false }),
    async append(...args) {
      if (left-- > 0) return store.append(...args);
      if (left === -1 && isStored) await store.append(...args);
      throw new Error('The process is dead.');
    },
  };
  return view;
}

test('after crashes at any appends, each write is made exactly once if a person says truly what happened', async () => {
  const name = fc.constantFrom('read', 'put', 'plain', 'pay', 'gated', 'traced', 'keyed');
  const replies = fc.array(fc.array(name, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 4 });
  const crashes = fc.array(fc.record({ appends: fc.nat(8), isStored: fc.boolean() }), { minLength: 1, maxLength: 4 });
  let doubts = 0;
  const property = fc.asyncProperty(replies, crashes, async (names, crashes) => {
    const script = names.map((reply, step) => reply.map((name, at) => call(name, { id: `${step}.${at}` })));
    const [store, written, approved] = [memory(), [], []];
    const write = ({ id }) => written.push(id);
    const tools = {
      read: anyTool(({ id }) => id, { effect: 'read' }),
      put: anyTool(({ id }) => id, { effect: 'idempotent' }),
      plain: anyTool(write),
      pay: anyTool(write, { effect: 'write' }),
      gated: anyTool((args) => write(approved.includes(args.id) ? args : { id: 'unapproved' }), { approval: true }),
      traced: anyTool(write, { reconcile: ({ id }) => (written.includes(id) ? 'Found.' : undefined) }),
      keyed: anyTool(write, { key: ({ id }) => id }),
    };
    const model = scriptedModel(({ messages }) => {
      assertSendable(messages);
      return script[messages.length - 1] ? { calls: script[messages.length - 1] } : DONE;
    });

    let result: Awaited<ReturnType<ReturnType<typeof createAgent>['run']>>;
    for (const crash of [...crashes, { appends: Infinity }]) {
      const view = mortal(store, crash);
      const thread = createAgent({ model, tools, store: view }).thread('t');
      result = (await thread.read()) ? await thread.resume() : await thread.send('Go');
      while (result.status === 'waiting' && !view.isDead()) {
        const [{ id, kind, args }] = result.pending;
        if (kind === 'approval') approved.push(args.id);
        else doubts++;
        const truth = written.includes(args.id) ? { result: 'It happened.' } : { retry: true };
        result = await (kind === 'approval' ? thread.approve(id) : thread.resolve(id, truth));
      }
    }
    const calls = script.flat();
    expect(result).toMatchObject({ status: 'done', unknown: [], steps: script.length + 1 });
    expect(callsIn(result)).toMatchObject(calls.map((made) => ({ ...made, result: { status: 'ok' } })));
    expect(written).toEqual(calls.filter(({ name }) => !['read', 'put'].includes(name)).map(({ args }) => args.id));
  });
  await fc.assert(property, seeded(100));
  expect(doubts).toBeGreaterThan(20);
});
