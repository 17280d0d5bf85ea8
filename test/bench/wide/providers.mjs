// node wide/providers.mjs [case ...] [--only <protocol> ...] [--reps 3]
// The client's CPU on every protocol, for long runs, many tools, long arguments and many calls. The model is scripted.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { DELTA, FINAL, PROMPT, RESULT } from '../lib/workload.mjs';

const MB = 2 ** 20;
const PIECE = 16;
const PLAIN = { steps: 1, calls: 1, tools: 1, deltas: 0, chars: 1, stream: true };

const CASES = {
  whole: { title: '100 steps, not streamed', steps: 100, stream: false },
  'whole-long': { title: '1,000 steps, not streamed', steps: 1000, stream: false },
  streamed: { title: '100 steps of 200 deltas', steps: 100, deltas: 200 },
  'streamed-long': { title: '1,000 steps of 200 deltas', steps: 1000, deltas: 200 },
  tools: { title: '100 steps, 200 tools', steps: 100, tools: 200 },
  calls: { title: '10 steps of 100 calls', steps: 10, calls: 100 },
  argument: { title: `A 1 MB argument, ${PIECE} bytes at a time`, chars: MB },
  // Past the bound on arguments, so the call is read to its end and then refused.
  'argument-long': { title: 'A 10 MB argument, likewise', chars: 10 * MB, isRefused: true },
};

const piecesOf = (text) => text.match(new RegExp(`.{1,${PIECE}}`, 'g'));
const USAGE = { input_tokens: 1, output_tokens: 1 };

/** Each protocol's mark of a result in a request, and its form of a reply: whole, and as events. */
const WIRE = {
  chat: {
    result: '"tool_call_id"',
    whole(deltas, calls) {
      const listed = calls.map(({ id, args }) => ({ id, function: { name: 'tool0', arguments: args } }));
      return { choices: [{ message: { content: deltas.join(''), tool_calls: listed }, finish_reason: 'stop' }] };
    },
    *events(deltas, calls) {
      const chunk = (delta, finish_reason = null) => ({ id: 'c', choices: [{ index: 0, delta, finish_reason }] });
      for (const content of deltas) yield chunk({ content });
      for (const [index, { id, args }] of calls.entries()) {
        yield chunk({ tool_calls: [{ index, id, type: 'function', function: { name: 'tool0', arguments: '' } }] });
        for (const piece of piecesOf(args)) yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
      }
      yield chunk({}, 'stop');
    },
  },
  responses: {
    result: '"function_call_output"',
    whole: (deltas, calls) => ({
      status: 'completed',
      usage: USAGE,
      output: [
        { type: 'message', id: 'msg', content: [{ type: 'output_text', text: deltas.join('') }] },
        ...calls.map(({ id, args }) => ({ type: 'function_call', id, call_id: id, name: 'tool0', arguments: args })),
      ],
    }),
    *events(deltas, calls) {
      const response = this.whole(deltas, calls);
      for (const [output_index, item] of response.output.entries()) {
        const [kind, pieces] = item.call_id
          ? ['function_call_arguments', piecesOf(item.arguments)]
          : ['output_text', deltas];
        yield { type: 'response.output_item.added', output_index, item: { ...item, arguments: '', content: [] } };
        for (const delta of pieces) yield { type: `response.${kind}.delta`, output_index, item_id: item.id, delta };
        yield { type: 'response.output_item.done', output_index, item: { ...item, status: 'completed' } };
      }
      yield { type: 'response.completed', response };
    },
  },
  anthropic: {
    result: '"tool_use_id"',
    whole: (deltas, calls) => ({
      stop_reason: 'end_turn',
      usage: USAGE,
      content: [
        { type: 'text', text: deltas.join('') },
        ...calls.map(({ id, args }) => ({ type: 'tool_use', id, name: 'tool0', input: JSON.parse(args) })),
      ],
    }),
    *events(deltas, calls) {
      yield { type: 'message_start', message: { id: 'msg', usage: USAGE } };
      const blocks = [
        [{ type: 'text', text: '' }, deltas.map((text) => ({ type: 'text_delta', text }))],
        ...calls.map(({ id, args }) => [
          { type: 'tool_use', id, name: 'tool0', input: {} },
          piecesOf(args).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
        ]),
      ];
      for (const [index, [content_block, pieces]] of blocks.entries()) {
        yield { type: 'content_block_start', index, content_block };
        for (const delta of pieces) yield { type: 'content_block_delta', index, delta };
        yield { type: 'content_block_stop', index };
      }
      yield { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: USAGE };
      yield { type: 'message_stop' };
    },
  },
};

/** The step is read from the request's history, so a client that drops some of it never finishes. */
async function answer(request, response) {
  const [, protocol, name] = request.url.split('/');
  const [wire, shape] = [WIRE[protocol], { ...PLAIN, ...CASES[name] }];
  const body = await buffer(request);
  let done = 0;
  for (let at = body.indexOf(wire.result); at >= 0; at = body.indexOf(wire.result, at + 1)) done++;
  const isLast = done >= shape.steps * shape.calls;
  const deltas = isLast ? [FINAL] : Array(shape.deltas).fill(DELTA);
  const calls = Array.from({ length: isLast ? 0 : shape.calls }, (_, at) => ({
    id: `call_${done + at}`,
    args: JSON.stringify({ n: done + at, text: 'x'.repeat(shape.chars) }),
  }));
  if (!shape.stream) return response.end(JSON.stringify(wire.whole(deltas, calls)));
  response.setHeader('content-type', 'text/event-stream');
  for (const event of wire.events(deltas, calls)) {
    const line = `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
    if (!response.write(line)) await once(response, 'drain');
  }
  response.end(protocol === 'chat' ? 'data: [DONE]\n\n' : '');
}

function serve() {
  const server = createServer({ keepAliveTimeout: 120_000 }, answer);
  server.listen(0, '127.0.0.1', () => process.send(server.address().port));
  process.on('disconnect', () => process.exit());
}

async function measure() {
  const { createAgent, tool } = await import('agentchart');
  const { aiSdk } = await import('agentchart/ai-sdk');
  const { anthropic } = await import('agentchart/anthropic');
  const { openai } = await import('agentchart/openai');
  const { createOpenAI } = await import('@ai-sdk/openai');
  const { z } = await import('zod');

  const options = { only: { type: 'string', multiple: true }, reps: { type: 'string', default: '3' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const server = fork(import.meta.filename, { execArgv: [] });
  const origin = `http://127.0.0.1:${(await once(server, 'message'))[0]}`;
  const at = (protocol, name) => ({ baseURL: `${origin}/${protocol}/${name}`, apiKey: 'none' });
  const models = {
    chat: (name, stream) => openai('bench', { ...at('chat', name), stream, api: 'chat' }),
    responses: (name, stream) => openai('bench', { ...at('responses', name), stream, api: 'responses' }),
    anthropic: (name, stream) => anthropic('bench', { ...at('anthropic', name), stream }),
    // The adapter always streams.
    'ai-sdk': (name, stream) => stream && aiSdk(createOpenAI(at('chat', name)).chat('bench')),
  };

  /** The CPU ms of one checked run. */
  async function run(protocol, name) {
    const shape = { ...PLAIN, ...CASES[name] };
    const model = models[protocol](name, shape.stream);
    if (!model) return undefined;
    const seen = [];
    const define = (n) => ({
      description: `Look up a record of kind ${n}.`,
      input: z.object({ n: z.number(), text: z.string() }),
      effect: 'read',
      run: ({ n, text }) => `${seen.push([n, text.length])}: ${RESULT}`,
    });
    const tools = Object.fromEntries(Array.from({ length: shape.tools }, (_, n) => [`tool${n}`, tool(define(n))]));
    const agent = createAgent({ model, tools, limits: { maxSteps: shape.steps + 1, maxToolCalls: 2000 } });
    let heard = 0;
    const before = process.cpuUsage();
    const result = await agent.run(PROMPT, {
      onText: (delta) => {
        heard += delta.length;
      },
    });
    const { user, system } = process.cpuUsage(before);
    assert.deepEqual([result.error, result.text, result.steps], [undefined, FINAL, shape.steps + 1]);
    assert.equal(heard, shape.steps * shape.deltas * DELTA.length + FINAL.length);
    const calls = Array.from({ length: shape.isRefused ? 0 : shape.steps * shape.calls }, (_, n) => [n, shape.chars]);
    assert.deepEqual(seen, calls);
    return (user + system) / 1000;
  }

  const protocols = values.only ?? Object.keys(models);
  for (const protocol of protocols) for (let n = 0; n < 3; n++) await run(protocol, 'streamed');
  const row = (cells) => console.log(`| ${cells.join(' | ')} |`);
  row(['CPU ms for a run', ...protocols]);
  row(['---', ...protocols.map(() => '---:')]);
  for (const name of positionals.length > 0 ? positionals : Object.keys(CASES)) {
    const samples = protocols.map(() => []);
    for (let rep = 0; rep < Number(values.reps); rep++) {
      for (const [column, protocol] of protocols.entries()) samples[column].push(await run(protocol, name));
    }
    const medians = samples.map((list) => list.sort((one, other) => one - other)[list.length >> 1]);
    row([CASES[name].title, ...medians.map((ms) => ms?.toFixed(0) ?? '-')]);
  }
  server.disconnect();
}

if (process.send) serve();
else await measure();
