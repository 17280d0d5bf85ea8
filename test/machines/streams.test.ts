import { createAgent } from 'agentchart';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { modelAt, PROTOCOLS, sse, WIRE } from '../providers/server.ts';
import { anyTool, callsIn } from '../support/agents.ts';

function cut(whole, sizes) {
  const pieces = [];
  for (let at = 0; at < whole.length; at += pieces.at(-1).length) {
    pieces.push(whole.slice(at, at + sizes[pieces.length % sizes.length]));
  }
  return pieces;
}

test.each(PROTOCOLS)('however a %s stream is cut, and wherever it breaks, the same calls run', async (protocol) => {
  const text = fc.string({ unit: 'grapheme', maxLength: 8 });
  const calls = fc.array(fc.tuple(fc.constantFrom('read', 'pay'), text), { minLength: 1, maxLength: 3 });
  const sizes = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });
  const property = fc.asyncProperty(calls, text, sizes, fc.nat(), async (given, words, sizes, breakAt) => {
    const made = given.map(([name, note], n) => ({ id: `c${n}`, name, args: { n, note } }));
    const onWire = made.map(({ args, ...rest }) => {
      const json = JSON.stringify(args);
      return { ...rest, args: json, pieces: cut(json, sizes) };
    });
    const { events } = WIRE[protocol];
    const bytes = (list) => new TextEncoder().encode(sse(list));
    const unfinished = bytes(events(words, onWire).slice(0, -1));
    const bodies = [
      unfinished.slice(0, breakAt % unfinished.length),
      bytes(events(words, onWire)),
      bytes(events(`${words}.`)),
    ];
    const fetch = async () => new Response(ReadableStream.from(cut(bodies.shift(), sizes)));
    const paid = [];
    const tools = { read: anyTool(() => 'Read.', { effect: 'read' }), pay: anyTool((args) => paid.push(args)) };
    const clock = { now: () => 0, after: (ms, callback) => (ms < 10_000 && queueMicrotask(callback)) || (() => {}) };

    const result = await createAgent({ model: modelAt(protocol, 'http://127.0.0.1', { fetch }), tools }).run('Go', {
      clock,
    });
    expect(result).toMatchObject({ status: 'done', text: `${words}.`, steps: 2 });
    expect(callsIn(result)).toMatchObject(made.map((one) => ({ ...one, result: { status: 'ok' } })));
    expect(paid).toEqual(made.filter(({ name }) => name === 'pay').map(({ args }) => args));
  });
  await fc.assert(property, { seed: 4, numRuns: 30 });
});
