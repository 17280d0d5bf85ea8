// Whatever a server sends, a model gives a reply or a ModelError. FUZZ=100 tries a hundred times as many cases.
import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readArguments } from '../../src/arguments.ts';
import { ModelError } from '../../src/model.ts';
import { aiSdk } from '../../src/providers/ai-sdk.ts';
import { block, EVENTS, item, KEY, MODELS } from './ai-sdk-wire.ts';
import { answered, ask, chunk, DONE, modelAt, PROTOCOLS, spec, user, WIRE } from './server.ts';

const TEXT = 'é 灯💡';
/** Losing, repeating or moving a piece leaves no valid JSON, so a call that can run must be the one that was sent. */
const CALLS = [
  { id: 'c1', name: 'look', args: '{"a":"}\\"💡"}', pieces: ['{"a":', '"}\\"💡"}'] },
  { id: 'c2', name: 'pay', args: '{"b":[2]}', pieces: ['{"b":[', '2]}'] },
];
const SENT = CALLS.map(({ id, name, args }) => ({ id, name, args }));
const tools = CALLS.map(({ name }) => spec(name));

/** Events that carry state for the next request. */
const THINKING = {
  chat: [
    chunk({ reasoning_content: 'Hm', reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'Hm' }] }),
    chunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, signature: 's' }], extra_content: { a: 1 } }),
  ],
  responses: item(9, { type: 'reasoning', id: 'rs', summary: [{ text: 'Hm' }], encrypted_content: 'e' }),
  anthropic: [
    ...block(8, { type: 'thinking', thinking: '' }, { type: 'signature_delta', signature: 's' }),
    ...block(
      9,
      { type: 'server_tool_use', id: 's', name: 'web_search', input: {} },
      { type: 'input_json_delta', partial_json: '{"query":"x"}' },
    ),
  ],
};

const JUNK = [undefined, null, true, 0, 1, 2, -1, 1e30, '', 'x', '__proto__', [], [null], [[]], {}, { toString: 1 }];
const junk = fc.constantFrom(...JUNK);
const place = fc.noBias(fc.nat());
const change = fc.record({ kind: fc.constantFrom('set', 'set', 'set', 'drop', 'repeat', 'swap'), at: place, junk });

const fieldsOf = (node) =>
  node && typeof node === 'object' ? Object.keys(node).flatMap((key) => [[node, key], ...fieldsOf(node[key])]) : [];

function changed(events, changes, isSpared = (_key) => false) {
  const list = structuredClone(events);
  for (const { kind, at, junk } of changes) {
    const [index, fields] = [at % list.length, fieldsOf(list).filter(([, key]) => !isSpared(key))];
    if (kind === 'drop') list.splice(index, 1);
    else if (kind === 'repeat') list.splice(index, 0, ...structuredClone(list.slice(index, index + 1)));
    else if (kind === 'swap') list.splice(index, 2, ...list.slice(index, index + 2).reverse());
    else if (fields.length > 0) {
      const [node, key] = fields[at % fields.length];
      node[key] = structuredClone(junk);
    }
  }
  return list;
}

const encode = (text) => new TextEncoder().encode(text);
const framed = (events) => encode(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));

function cut(bytes, places) {
  const ends = [0, ...places.map((at) => at % (bytes.length + 1)), bytes.length].sort((one, other) => one - other);
  return ends.slice(1).map((end, at) => Buffer.from(bytes.subarray(ends[at], end)));
}

async function* arriving(pieces, breaks) {
  yield* pieces;
  if (breaks) throw new Error('reset');
}

/** A model that is sent these pieces for every request, through a stream of Node's or of the web's. */
function modelOf(route, protocol, pieces, { breaks = false, isNode = false } = {}) {
  const body = () => (isNode ? Readable : ReadableStream).from(arriving(pieces, breaks));
  const post = () => ({ asResponse: async () => ({ body: body() }) });
  if (route === 'own') return modelAt(protocol, undefined, { client: { baseURL: 'http://a.test', post } });
  const fetch = async () => new Response(ReadableStream.from(arriving(pieces, breaks)));
  return aiSdk(MODELS[protocol]({ baseURL: 'http://a.test', apiKey: KEY, fetch }));
}

/** Asks twice, since a reply's state must also be fit to send back. */
async function outcomeOf(model) {
  const [early, heard] = [[], []];
  const hooks = { onCall: (call) => early.push(call), onText: (text) => heard.push(text) };
  const { reply, error } = await ask(model, { tools }, hooks).then(
    (reply) => ({ reply }),
    (error) => ({ error }),
  );
  if (!reply) {
    expect(error).toBeInstanceOf(ModelError);
    expect(error.message).not.toMatch(/Cannot (read|convert|create)|is not (a function|iterable)|\[object|^\W*$/);
    return { error, early };
  }
  expect(reply.text).toBe(heard.join(''));
  for (const call of reply.calls)
    expect(Object.values(call).map((value) => typeof value)).toEqual(Array(3).fill('string'));
  await ask(model, { tools, messages: [user('hi'), answered(reply)] });
  return { reply, early };
}

const canRun = ({ name, args }) => tools.some((tool) => tool.name === name) && !readArguments(args).problem;

/** Responses as OpenAI sends it, with each call in four places. */
function fullResponses() {
  const output = WIRE.responses.whole(TEXT, CALLS).output.map((one, at) => ({ ...one, id: `item${at}` }));
  const events = output.flatMap((one, output_index) => {
    const event = (type, fields) => ({ type: `response.${type}`, output_index, item_id: one.id, ...fields });
    const between = one.call_id
      ? [
          ...CALLS[output_index - 1].pieces.map((delta) => event('function_call_arguments.delta', { delta })),
          event('function_call_arguments.done', { arguments: one.arguments }),
        ]
      : [event('output_text.delta', { delta: TEXT })];
    const [added, ...rest] = item(output_index, one, ...between);
    return [{ ...added, item: { ...one, arguments: '', content: [] } }, ...rest];
  });
  return [...events, { type: 'response.completed', response: { status: 'completed', output } }];
}

const cases = PROTOCOLS.flatMap((protocol) => {
  const full = EVENTS[protocol](TEXT, CALLS).toSpliced(protocol === 'responses' ? 0 : 1, 0, ...THINKING[protocol]);
  const others = [WIRE[protocol].events(TEXT, CALLS), ...(protocol === 'responses' ? [fullResponses()] : [])];
  return [
    ['own', protocol, [full, ...others]],
    ['AI SDK', protocol, [full]],
  ];
});

describe.each(cases)('%s reader of %s', (route, protocol, lists) => {
  const streams = fc.constantFrom(...lists);
  const whole = WIRE[protocol].whole(TEXT, CALLS);
  const bodies = [...lists.map(framed), ...(route === 'own' ? [encode(JSON.stringify(whole))] : [])];
  const transport = fc.record({ breaks: fc.boolean(), isNode: fc.boolean() });
  const numRuns = (route === 'own' ? 80 : 15) * Number(process.env.FUZZ ?? 1);
  const holds = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 3, numRuns });

  test('split anywhere, a reply reads the same', () =>
    holds(
      fc.constantFrom(...bodies),
      fc.constantFrom('\n', '\r\n', ...(route === 'own' ? ['\r'] : [])),
      fc.array(place, { maxLength: 60, size: 'max' }),
      fc.boolean(),
      async (body, newline, places, isNode) => {
        const tail = protocol === 'chat' && body[0] !== '{'.charCodeAt(0) ? DONE : '';
        const bytes = encode(`\uFEFF${new TextDecoder().decode(body)}${tail}`.replaceAll('\n', newline));
        const { reply, early } = await outcomeOf(modelOf(route, protocol, cut(bytes, places), { isNode }));
        expect(reply).toMatchObject({ text: TEXT, calls: SENT });
        expect(early).toEqual(SENT.slice(0, early.length));
      },
    ));

  test('cut off anywhere, a reply is whole or is worth another try', () =>
    holds(fc.constantFrom(...bodies), place, transport, async (body, at, how) => {
      const { reply, error, early } = await outcomeOf(modelOf(route, protocol, cut(body, [at]).slice(0, 1), how));
      if (error) expect(error.retryable).toBe(true);
      else expect(reply).toMatchObject({ text: TEXT, calls: SENT });
      expect(early).toEqual(SENT.slice(0, early.length));
    }));

  test('with one event or field wrong, no call can run but one that was sent', () =>
    holds(streams, change, async (events, one) => {
      // Other arguments in their own field are just another call.
      const list = changed(events, [one], (key) => key === 'arguments' || key === 'input');
      const { reply, early } = await outcomeOf(modelOf(route, protocol, [framed(list)]));
      const runs = (reply?.calls ?? []).filter(canRun).map(({ name, args }) => `${name} ${args}`);
      const sent = CALLS.map(({ name, args }) => `${name} ${args}`);
      expect(runs.toSorted()).toEqual(sent.filter((call) => runs.includes(call)));
      for (const { name, args } of early.filter(canRun)) expect(sent).toContain(`${name} ${args}`);
    }));

  test('with many events or fields wrong, there is a reply or a clear failure', () =>
    holds(streams, fc.array(change, { minLength: 1, maxLength: 6 }), fc.boolean(), async (events, changes, isWhole) => {
      const body = isWhole
        ? encode(JSON.stringify(changed([whole], changes)[0] ?? null))
        : framed(changed(events, changes));
      await outcomeOf(modelOf(route, protocol, [body]));
    }));

  test('with bytes wrong, there is a reply or a clear failure', () =>
    holds(fc.constantFrom(...bodies), fc.array(fc.tuple(place, fc.nat(255)), { minLength: 1 }), async (body, edits) => {
      const bytes = body.slice();
      for (const [at, byte] of edits) bytes[at % bytes.length] = byte;
      await outcomeOf(modelOf(route, protocol, [bytes]));
    }));
});
