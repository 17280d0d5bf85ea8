import { image, ModelError, ToolError, tool } from 'agentchart';
import * as fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import {
  anyTool,
  call,
  calling,
  callsIn,
  DONE,
  gate,
  hastyClock,
  never,
  scripted,
  statusesIn,
  textsIn,
} from '../support/agents.ts';

const once = (calls, tools, options) =>
  scripted([calling(...calls), DONE], { tools, ...options }).agent.run('Go', {
    clock: options?.limits ? undefined : hastyClock(),
  });
const resultOf = async (run, options) => callsIn(await once([call('t')], { t: anyTool(run, options) }))[0].result;

test('reads overlap, a write overlaps with nothing, and results keep the order of the calls', async () => {
  const kinds = {
    read: { effect: 'read' },
    write: {},
    idempotent: { effect: 'idempotent' },
    parallel: { effect: 'write', parallel: true },
  };
  const shares = (name) => name === 'read' || name === 'parallel';
  const property = fc.asyncProperty(
    fc.array(fc.tuple(fc.constantFrom(...Object.keys(kinds)), fc.nat(2)), { minLength: 1, maxLength: 6 }),
    async (plan) => {
      const running = new Set();
      const seen = [];
      const run = async ({ at }) => {
        seen[at] = [...running];
        running.add(at);
        await new Promise((resolve) => setTimeout(resolve, plan[at][1]));
        running.delete(at);
        return at;
      };
      const tools = Object.fromEntries(Object.entries(kinds).map(([name, options]) => [name, anyTool(run, options)]));
      const result = await once(
        plan.map(([name], at) => call(name, { at })),
        tools,
      );
      expect(textsIn(result)).toEqual(plan.map((_, at) => String(at)));
      for (const [at, [name]] of plan.entries()) {
        for (const other of seen[at]) expect(shares(name) && shares(plan[other][0])).toBe(true);
        if (name === 'read' && plan[at - 1]?.[0] === 'read') expect(seen[at]).toContain(at - 1);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

describe('while the reply streams', () => {
  const streaming =
    (calls, ending) =>
    async ({ messages }, { onCall }) => {
      if (messages.length > 1) return DONE;
      calls.forEach(onCall);
      return ending();
    };

  test('a checked read starts, once, and a write and all after it wait', async () => {
    const [started, first] = [[], gate()];
    const record = (name) =>
      anyTool(() => started.push(name) && name === 'a' && first.wait(), name === 'w' ? {} : { effect: 'read' });
    const calls = [call('a'), call('w'), call('b')];
    const script = streaming(calls, async () => {
      await first.entered;
      expect(started).toEqual(['a']);
      first.open('early');
      return { calls };
    });
    const result = await scripted(script, { tools: { a: record('a'), w: record('w'), b: record('b') } }).agent.run(
      'Go',
    );
    expect([result.status, started, textsIn(result)[0]]).toEqual(['done', ['a', 'w', 'b'], 'early']);
  });

  test('a discarded reply aborts its reads and drops their results', async () => {
    const slow = gate();
    const signals = [];
    const read = anyTool((_, given) => signals.push(given.signal) && slow.wait(), { effect: 'read' });
    const replies = [
      streaming([call('read')], () => slow.entered.then(() => Promise.reject(new ModelError('network', 'Reset.')))),
      () => DONE,
    ];
    const result = await scripted((...args) => replies.shift()(...args), { tools: { read } }).agent.run('Go', {
      clock: hastyClock(),
    });
    expect([result.status, signals[0].aborted, callsIn(result)]).toEqual(['done', true, []]);
  });
});

describe('an invalid call never runs', () => {
  const input = z.object({ id: z.string(), items: z.array(z.object({ n: z.number() })).optional() });
  const deep = `{"id":${'['.repeat(1e5)}${']'.repeat(1e5)}}`;

  test.each([
    ['an unknown tool', 'other', {}, 'Choose from: t.'],
    ['an inherited name', 'constructor', {}, 'no tool "constructor"'],
    ['broken JSON', 't', '{"id": "A', 'not valid JSON'],
    ['a list', 't', '[]', 'not a JSON object'],
    ['a missing parameter', 't', {}, 'id: '],
    ['an unknown parameter', 't', { id: 'A', force: true }, 'force: no such parameter'],
    ['a misnamed parameter', 't', { order: 'A' }, 'order: no such parameter'],
    ['a nested unknown parameter', 't', { id: 'A', items: [{ n: 1, m: 2 }] }, 'items.0.m: no such parameter'],
    ['a number that would be rounded', 't', '{"id":"A","items":[{"n":9007199254740993}]}', 'too large'],
    ['deep nesting', 't', deep, 'more than 64 deep'],
    ['a huge argument', 't', { id: 'x'.repeat(5e6) }, 'longer than'],
  ])('%s', async (_, name, args, told) => {
    const run = vi.fn();
    const [{ result }] = callsIn(await once([{ name, args }], { t: tool({ description: '', input, run }) }));
    expect(result).toMatchObject({ status: 'invalid', text: expect.stringContaining(told) });
    expect(run).not.toHaveBeenCalled();
  });

  test('the last call of a reply that was cut off, even if it parses', async () => {
    const { agent } = scripted([{ calls: [call('t'), call('t')], stop: 'length' }, DONE], {
      tools: { t: anyTool(() => 1) },
    });
    expect(statusesIn(await agent.run('Go'))).toEqual(['ok', 'invalid']);
  });

  test('a reply with too many calls', async () => {
    const result = await once(Array(1001).fill(call('t')), { t: anyTool(() => 1) });
    expect(result.error.code).toBe('tooLarge');
  });
});

describe('input', () => {
  const standard = {
    '~standard': {
      version: 1,
      vendor: 'own',
      validate: async (value) =>
        value.n > 0 ? { value } : { issues: [{ message: 'too small', path: [{ key: 'n' }] }] },
    },
  };
  const plain = { type: 'object', properties: { n: { type: 'number', minimum: 1 } }, required: ['n'] };

  test.each([
    ['JSON Schema', plain],
    ['JSON Schema of an unknown draft', { $schema: 'http://json-schema.org/schema#', ...plain }],
    ['any Standard Schema', standard],
    ['zod that renames keys', z.object({ n: z.number().min(1) }).transform(({ n }) => ({ m: n }))],
    ['a zod intersection', z.object({ n: z.number().min(1) }).and(z.object({ m: z.number().optional() }))],
  ])('may be %s', async (_, input) => {
    const result = await once([call('t', { n: 0 }), call('t', '"{\\"n\\":2}"')], {
      t: anyTool(Object.values, { input }),
    });
    expect(textsIn(result)).toEqual([expect.stringContaining('n: '), '[2]']);
  });

  test('is a copy, so a tool cannot change the history', async () => {
    const result = await once([call('t', { list: [1] })], { t: anyTool(({ list }) => list.push(2)) });
    expect(callsIn(result)[0].args).toEqual({ list: [1] });
  });
});

test('calls get ids that are present and unique', async () => {
  const calls = [
    { name: 't', id: 'a' },
    { name: 't', id: 'a' },
    { name: 't', id: '' },
  ];
  const ids = callsIn(await once(calls, { t: anyTool(() => 1) })).map(({ id }) => id);
  expect([ids[0], new Set(ids.filter(Boolean)).size]).toEqual(['a', 3]);
});

describe('a tool may return', () => {
  const cycle = { name: 'loop' };
  cycle.self = cycle;
  const hostile = { toJSON: () => JSON.parse('{') };

  test.each([
    ['text, unchanged', ' "a"\n\t<b> ', ' "a"\n\t<b> '],
    ['undefined', undefined, '(no output)'],
    ['null', null, 'null'],
    ['a BigInt', { n: 2n ** 60n }, '{"n":1152921504606846976}'],
    ['a cycle', cycle, '{"name":"loop","self":"[Circular: 0]"}'],
    ['a Map, a Set and NaN', [new Map([['a', 1]]), new Set([2]), Number.NaN], '[[["a",1]],[2],"NaN"]'],
    ['bytes', { file: Buffer.alloc(1000) }, '{"file":"[1000 bytes]"}'],
    ['half an emoji', '💡'.slice(0, 1), '\uFFFD'],
    ['a value that throws', hostile, '(a value that cannot be shown as text)'],
  ])('%s', async (_, value, text) => {
    expect(await resultOf(() => value)).toEqual({ status: 'ok', text });
  });

  test('an image', async () => {
    const picture = image('AQID', 'image/png');
    expect(await resultOf(() => ['A chart', picture])).toEqual({ status: 'ok', text: 'A chart', images: [picture] });
  });

  test('50 MB, which is shortened with a notice', async () => {
    const { text } = await resultOf(() => `start${'x'.repeat(5e7)}end`);
    expect(text).toMatch(/^startx+\n\[Shortened: .*\]\nx+end$/);
    expect(text.length).toBeLessThan(41_000);
  });
});

describe('a failure', () => {
  const throwing = (thrown) => () => Promise.reject(thrown);

  test.each([
    [new Error('Down.'), 'Error: Down.'],
    [{ code: 7 }, 'Error: {"code":7}'],
    [undefined, 'Error: It failed without a message.'],
  ])('of any kind reaches the model, and its siblings keep their results: %j', async (thrown, text) => {
    const tools = { bad: anyTool(throwing(thrown)), good: anyTool(() => 'fine') };
    expect(textsIn(await once([call('good'), call('bad'), call('good')], tools))).toEqual(['fine', text, 'fine']);
  });

  test.each([
    [new ToolError('No.'), 'error'],
    [new Error('Reset.'), 'unknown'],
  ])('of a declared write skips the later writes, but not the reads: %s', async (thrown, status) => {
    const tools = {
      pay: anyTool(throwing(thrown), { effect: 'write' }),
      mail: anyTool(vi.fn()),
      look: anyTool(vi.fn(), { effect: 'read' }),
    };
    expect(statusesIn(await once([call('pay'), call('mail'), call('look')], tools))).toEqual([status, 'skipped', 'ok']);
  });

  test.each(['read', 'idempotent'])('of a tool that is %s is retried if it asks, with the same key', async (effect) => {
    const keys = [];
    const result = await resultOf((_, { key }) => (keys.push(key) < 9 ? Promise.reject('Busy.') : 1), {
      effect,
      retries: 2,
    });
    expect([result.status, keys.length, new Set(keys).size]).toEqual(['error', 3, 1]);
  });

  test('by timeout aborts the signal, and an unmarked tool then refuses the same arguments', async () => {
    const signals = [];
    const t = anyTool(({ n }, { signal }) => (n ? 'ok' : signals.push(signal) && never()));
    const result = await once([call('t'), call('t'), call('t', { n: 1 })], { t }, { limits: { toolTimeoutMs: 20 } });
    expect([result.status, statusesIn(result)]).toEqual(['done', ['unknown', 'error', 'ok']]);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  });
});
