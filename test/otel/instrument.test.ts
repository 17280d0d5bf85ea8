import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { AlwaysOffSampler } from '@opentelemetry/sdk-trace';
import { createAgent, ModelError } from 'agentchart';
import { instrument } from 'agentchart/otel';
import { subagent } from 'agentchart/subagent';
import { scriptedModel } from 'agentchart/testing';
import { describe, expect, test, vi } from 'vitest';
import { createActor, toPromise } from 'xstate';
import { anyTool, call, calling, DONE, gate, hastyClock, never, scripted } from '../support/agents.ts';
import { askingFor, firstId, shop } from '../support/shop.ts';
import { errorsOf, inSpan, startSdk } from './sdk.ts';

const read = (run, options) => anyTool(run, { effect: 'read', ...options });
const looking = (look, options) => scripted(askingFor(call('look')), { tools: { look }, ...options }).agent;
const traced = (script, options) => instrument(scripted(script, options).agent);
const named = (id, script, options) => ({ ...scriptedModel(script), id, ...options });
const idOf = ({ traceId, spanId }) => ({ traceId, spanId });
const linksOf = ({ links }) => links.map(({ context }) => idOf(context));
const statusOf = ({ attributes }) => attributes['agentchart.run.status'];
const nextEvent = (type) => {
  const { promise, resolve } = Promise.withResolvers();
  return { heard: promise, onEvent: (event) => event.type === type && resolve(event) };
};

describe('spans and metrics', () => {
  test('a run is reported in the names of the conventions', async () => {
    const sdk = startSdk();
    const usage = { inputTokens: 100, outputTokens: 20, cachedTokens: 60 };
    const { agent } = scripted(
      [
        { calls: [{ name: 'look', id: 'c1' }], usage },
        { ...DONE, usage },
      ],
      {
        tools: { look: read(() => 'found') },
        prices: { input: 1e6, output: 2e6 },
      },
    );
    const { threadId } = await instrument(agent, { name: 'support' }).run('Look');

    const [chat, tool, , run] = sdk.spans();
    const model = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'scripted',
      'gen_ai.request.model': 'scripted',
    };
    expect([chat.kind, tool.kind, run.kind]).toEqual([SpanKind.CLIENT, SpanKind.INTERNAL, SpanKind.INTERNAL]);
    expect(chat.attributes).toEqual({
      ...model,
      'gen_ai.conversation.id': threadId,
      'gen_ai.response.finish_reasons': ['tool_call'],
      'gen_ai.usage.input_tokens': 100,
      'gen_ai.usage.output_tokens': 20,
      'gen_ai.usage.cache_read.input_tokens': 60,
      'agentchart.cost': 140,
    });
    expect(tool.attributes).toMatchObject({ 'gen_ai.tool.name': 'look', 'gen_ai.tool.call.id': 'c1' });
    expect(run.name).toBe('invoke_agent support');
    expect(run.attributes).toMatchObject({ 'agentchart.run.status': 'done', 'gen_ai.usage.input_tokens': 200 });
    expect(sdk.events('state').flatMap(Object.values).join()).toBe(
      'think,validate,execute,observe,think,validate,finish',
    );

    expect(await sdk.points('gen_ai.client.inference.duration')).toEqual([[model, 2]]);
    expect(await sdk.points('gen_ai.client.inference.usage.input_tokens')).toEqual([
      [{ ...model, 'gen_ai.token.modality': 'unknown' }, 200],
    ]);
    expect(await sdk.points('agentchart.cost')).toEqual([[model, 280]]);
    expect((await sdk.metric('gen_ai.invoke_agent.inference_calls')).dataPoints[0].value.sum).toBe(2);
    const { descriptor, dataPoints } = await sdk.metric('gen_ai.execute_tool.duration');
    expect(descriptor.unit).toBe('s');
    expect(dataPoints[0].value.buckets.boundaries).toEqual([
      0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92,
    ]);
  });

  const WAYS = {
    run: (agent) => agent.run('Go'),
    stream: (agent) => Array.fromAsync(agent.stream('Go')),
    thread: (agent) => agent.thread('t').send('Go'),
    copy: (agent) => agent.with({ instructions: 'Be brief.' }).run('Go'),
    machine: (agent) => toPromise(createActor(agent.machine, { input: { prompt: 'Go' } }).start()),
    twice: (agent) => instrument(agent).run('Go'),
  };
  test.each(Object.entries(WAYS))(
    '%s nests spans from the caller down to the model and a toolset',
    async (_, start) => {
      const sdk = startSdk();
      const tools = { look: read(() => Promise.resolve().then(() => inSpan('query'))) };
      const agent = traced((request) => inSpan('POST', () => askingFor(call('look'))(request)), {
        toolsets: [{ list: () => tools }],
      });
      await inSpan('caller', () => start(agent));
      await vi.waitUntil(() => sdk.open.size === 0, { interval: 1 });
      const [run, chat] = ['caller > invoke_agent', 'caller > invoke_agent > chat scripted'];
      const tool = `${run} > execute_tool look`;
      expect(sdk.paths().sort()).toEqual([
        'caller',
        run,
        chat,
        chat,
        `${chat} > POST`,
        `${chat} > POST`,
        tool,
        `${tool} > query`,
      ]);
    },
  );

  test('the original stays silent, and so does an actor that is never started', async () => {
    const sdk = startSdk();
    const agent = looking(read(() => 1));
    createActor(instrument(agent).machine, { input: { prompt: 'Go' } });
    await agent.run('Go');
    expect(sdk.spans()).toEqual([]);
  });

  test('calls that overlap, also through a throttle, each keep their own spans', async () => {
    const sdk = startSdk();
    const look = read(({ n }) => inSpan(`query ${n}`), { throttle: { concurrency: 1 } });
    await traced([calling(call('look', { n: 1 }), call('look', { n: 2 })), DONE], { tools: { look } }).run('Go');
    expect(sdk.spans('query').map((span) => span.parentSpanContext)).toEqual(
      sdk.spans('execute_tool').map((span) => span.spanContext()),
    );
    expect(await sdk.points('agentchart.queued')).toEqual([[{ 'gen_ai.tool.name': 'look' }, 1]]);
  });

  test.each([
    ['helper', (child) => child],
    ['own', (child) => instrument(child, { name: 'own' })],
  ])('a sub-agent is reported once, under its call, as "%s"', async (name, prepare) => {
    const sdk = startSdk();
    const helper = subagent(prepare(scripted([DONE]).agent), { description: 'Helps.' });
    await instrument(scripted(askingFor(call('helper', { task: 'Help' })), { tools: { helper } }).agent, {
      name: 'lead',
    }).run('Go');
    const child = `invoke_agent lead > execute_tool helper > invoke_agent ${name}`;
    expect(sdk.paths().filter((path) => path.includes('helper >'))).toEqual([`${child} > chat scripted`, child]);
  });

  test('metrics count the runs that are not sampled, of an agent that was instrumented before the SDK started', async () => {
    const agent = traced(() => DONE);
    await agent.thread('silent').send('Go');
    expect(JSON.stringify(await agent.thread('silent').journal())).not.toContain('note');
    const sdk = startSdk({ sampler: new AlwaysOffSampler() });
    await agent.run('Go');
    expect(sdk.spans()).toEqual([]);
    expect(await sdk.points('gen_ai.invoke_agent.duration')).toEqual([
      [{ 'gen_ai.operation.name': 'invoke_agent', 'agentchart.run.status': 'done' }, 1],
    ]);
  });

  test('a wrong option is refused', () => {
    expect(() => instrument(shop().agent, { content: true })).toThrow('no option "content"');
    expect(() => instrument(shop().agent, { captureContent: 'false' })).toThrow('takes a boolean');
  });
});

describe('failures', () => {
  test('retries, fallbacks and an open breaker are told apart', async () => {
    const sdk = startSdk();
    const dead = named('dead', () => Promise.reject(new ModelError('server', 'Down.')), { breaker: { failures: 2 } });
    const agent = instrument(createAgent({ model: [dead, named('spare', () => DONE)] }));
    await agent.run('Go', { clock: hastyClock() });
    expect(errorsOf(sdk.spans('chat'))).toEqual([...Array(5).fill('server'), undefined]);
    expect(sdk.events('retry')).toHaveLength(4);
    expect(sdk.events('fallback')).toMatchObject([{ 'gen_ai.request.model': 'spare' }]);
    await agent.run('Go', { clock: hastyClock() });
    const [asked, turnedAway] = [sdk.spans('chat dead').length, sdk.events('circuit_open').length];
    await agent.run('Go');
    expect(sdk.spans('chat dead')).toHaveLength(asked);
    expect(await sdk.points('agentchart.circuit_open')).toMatchObject([
      [{ 'gen_ai.request.model': 'dead' }, turnedAway + 1],
    ]);
    expect(sdk.events('fallback')).toHaveLength(3);
  });

  test('each attempt at a call has a span', async () => {
    const sdk = startSdk();
    const look = read(vi.fn().mockRejectedValueOnce(new Error('Flaky.')).mockResolvedValue('found'), { retries: 1 });
    await instrument(looking(look)).run('Go', { clock: hastyClock() });
    expect(errorsOf(sdk.spans('execute_tool'))).toEqual(['error', undefined]);
    expect(sdk.events('retry')).toEqual([{ 'gen_ai.tool.name': 'look' }]);
  });

  test('a failed run is an error, and a stopped one gives its reason', async () => {
    const sdk = startSdk();
    await traced([new ModelError('auth', 'No.')]).run('Go');
    await instrument(
      looking(
        read(() => 1),
        { limits: { maxSteps: 1 } },
      ),
    ).run('Go');
    expect(sdk.spans('invoke_agent')).toMatchObject([
      { status: { code: SpanStatusCode.ERROR }, attributes: { 'error.type': 'auth' } },
      { status: { code: SpanStatusCode.UNSET }, attributes: { 'agentchart.run.reason': 'maxSteps' } },
    ]);
  });

  test('a cancel ends the spans of a request and a write that ignore it', async () => {
    const sdk = startSdk();
    for (const build of [(hang) => scripted(hang).agent, (hang) => looking(anyTool(hang, { effect: 'write' }))]) {
      const [work, stop] = [gate(), new AbortController()];
      void work.entered.then(() => stop.abort());
      await instrument(build(work.wait)).run('Go', { signal: stop.signal });
      expect(sdk.open.size).toBe(0);
    }
    expect(errorsOf(sdk.spans())).toEqual(['cancelled', undefined, undefined, 'unknown', undefined]);
    expect(await sdk.points('agentchart.unknown_outcome')).toEqual([[{ 'gen_ai.tool.name': 'look' }, 1]]);
  });

  test('timeouts end the spans of a tool, a silent model and a run', async () => {
    const sdk = startSdk();
    await instrument(looking(read(never, { timeoutMs: 1 }))).run('Go');
    expect(errorsOf(sdk.spans('execute_tool'))).toEqual(['error']);
    await instrument(createAgent({ model: named('mute', never), limits: { idleTimeoutMs: 1, timeoutMs: 40 } })).run(
      'Go',
    );
    expect(errorsOf(sdk.spans('chat mute'))[0]).toBe('idle');
    expect(sdk.spans().at(-1).attributes['agentchart.run.reason']).toBe('timeout');
  });

  test('an early read ends with the reply that failed', async () => {
    const sdk = startSdk();
    const look = gate();
    const script = async (_, { onCall }) => {
      onCall(call('look'));
      await look.entered;
      throw new ModelError('refused', 'No.');
    };
    await traced(script, { tools: { look: read(look.wait) } }).run('Go');
    expect(errorsOf(sdk.spans('execute_tool'))).toEqual(['discarded']);
    expect(sdk.paths()).toContain('invoke_agent > execute_tool look');
  });

  test('an actor that is stopped from outside is interrupted, and its restored snapshot links to it', async () => {
    const sdk = startSdk();
    const look = gate();
    const { machine } = instrument(looking(anyTool(look.wait, { effect: 'idempotent' })));
    const actor = createActor(machine, { input: { prompt: 'Go' } }).start();
    await look.entered;
    const snapshot = JSON.parse(JSON.stringify(actor.getPersistedSnapshot()));
    actor.stop();
    await vi.waitUntil(() => sdk.open.size === 0, { interval: 1 });
    look.open('found');
    await toPromise(createActor(machine, { snapshot }).start());
    await vi.waitUntil(() => sdk.open.size === 0, { interval: 1 });
    expect(sdk.spans('invoke_agent').map(statusOf)).toEqual(['interrupted', 'done']);
    const [first, second] = sdk.spans('invoke_agent');
    expect(linksOf(second)).toEqual([idOf(first.spanContext())]);
  });
});

describe('waiting', () => {
  test.each([
    ['approve', 'approved'],
    ['deny', 'denied'],
  ])('after %s, the run links to its earlier part, and the next run does not', async (decide, stage) => {
    const sdk = startSdk();
    const { agent } = shop();
    const waiting = await instrument(agent).thread('t').send('Refund');
    expect(sdk.open.size).toBe(0);
    await instrument(agent).thread('t')[decide](firstId(waiting));
    await instrument(agent).thread('t').send('Again');
    const runs = sdk.spans('invoke_agent');
    expect(runs.map(statusOf)).toEqual(['waiting', 'done', 'waiting']);
    expect(runs.map(linksOf)).toEqual([[], [idOf(runs[0].spanContext())], []]);
    expect(runs[1].attributes['agentchart.run.id']).toBe(runs[0].attributes['agentchart.run.id']);
    expect(sdk.events('approval').map(Object.values)).toEqual([
      ['requested', 'refund'],
      [stage, 'refund'],
      ['requested', 'refund'],
    ]);
  });

  test('a bare machine holds no span open while it waits', async () => {
    const sdk = startSdk();
    const { heard, onEvent } = nextEvent('waiting');
    const actor = createActor(instrument(shop().agent).machine, { input: { prompt: 'Refund', onEvent } }).start();
    const id = firstId(await heard);
    expect(sdk.open.size).toBe(0);
    actor.send({ type: 'user.approved', id });
    await vi.waitUntil(() => sdk.spans('invoke_agent').length === 2, { interval: 1 });
    const [first, second] = sdk.spans('invoke_agent');
    expect(linksOf(second)).toEqual([idOf(first.spanContext())]);
  });

  test("a tool's question ends its span without an error", async () => {
    const sdk = startSdk();
    const thread = instrument(looking(read((_, { ask, answer }) => answer?.value ?? ask('Which?')))).thread('t');
    await thread.approve(firstId(await thread.send('Go')), { value: 'This' });
    expect(errorsOf(sdk.spans('execute_tool'))).toEqual([undefined, undefined]);
  });
});

describe('content', () => {
  const SECRETS = ['instructions', 'prompt', 'reply', 'reasoning', 'args', 'result', 'thrown', 'approver', 'outage'];
  async function play(options) {
    const sdk = startSdk();
    const calls = [call('look', { id: 'secret args' }), call('fail'), call('secret_name')];
    const { agent } = scripted(
      [{ text: 'secret reply', reasoning: 'secret reasoning', calls }, new ModelError('auth', 'secret outage')],
      {
        instructions: 'secret instructions',
        tools: {
          look: read(() => 'secret result', { approval: true }),
          fail: read(() => Promise.reject(new Error('secret thrown'))),
        },
      },
    );
    const thread = instrument(agent, options).thread('t');
    const prompt = [
      { type: 'text', text: 'secret prompt' },
      { type: 'image', url: 'data:image/png;base64,Qnl0ZXM=' },
    ];
    await thread.approve(firstId(await thread.send(prompt)), { by: 'secret approver' });
    return sdk;
  }

  test('is left out, with error messages and the names of tools that the model made up', async () => {
    const sdk = await play();
    expect(await sdk.everything()).not.toContain('secret');
    expect(sdk.events('call_not_run')).toEqual([{ 'gen_ai.tool.name': '_OTHER', 'agentchart.call.status': 'invalid' }]);
  });

  test("is there when asked for, less an image's bytes", async () => {
    const sdk = await play({ captureContent: true });
    const all = await sdk.everything();
    expect(SECRETS.filter((secret) => !all.includes(`secret ${secret}`))).toEqual([]);
    expect(all).not.toContain('Qnl0ZXM');
    const messages = sdk.spans('chat')[1].attributes['gen_ai.input.messages'];
    expect(messages.map(({ role, parts }) => `${role}: ${[...new Set(parts.map(({ type }) => type))]}`)).toEqual([
      'user: text,uri',
      'assistant: reasoning,text,tool_call',
      'tool: tool_call_response',
    ]);
  });
});
