import { createAgent, image, ModelError } from 'agentchart';
import { scriptedModel } from 'agentchart/testing';
import { describe, expect, test } from 'vitest';
import { createActor, toPromise } from 'xstate';
import { z } from 'zod';
import { anyTool, call, calling, DONE, gate, hastyClock, never, scripted, statusesIn } from '../support/agents.ts';

const look = anyTool(() => 'found', { effect: 'read' });
const PLAIN = ['think', 'validate', 'execute', 'observe', 'think', 'validate', 'finish'];

describe('a plain run', () => {
  const plain = () => scripted([calling(call('look')), DONE], { tools: { look } });

  test('shows every state to subscribers and the inspector, and gives the result as its output', async () => {
    const [seen, inspected] = [[], []];
    const inspect = ({ type, snapshot }) =>
      type === '@xstate.snapshot' && snapshot.value && inspected.push(snapshot.value);
    const actor = createActor(plain().agent.machine, { input: { prompt: 'Look' }, inspect });
    actor.subscribe(({ value }) => seen.push(value));
    const result = await toPromise(actor.start());
    expect([seen, inspected]).toEqual([PLAIN, PLAIN]);
    expect(result).toMatchObject({ status: 'done', text: 'done', steps: 2, pending: [] });
  });

  test('has a context of plain JSON in every state', async () => {
    const contexts = [];
    const actor = createActor(plain().agent.machine, { input: { prompt: 'Look' } });
    actor.subscribe(({ context }) => contexts.push(context));
    await toPromise(actor.start());
    expect(JSON.parse(JSON.stringify(contexts))).toStrictEqual(contexts);
  });

  test('streams its events in order', async () => {
    const events = await Array.fromAsync(plain().agent.stream('Look'));
    expect(events.map((event) => event.state ?? event.type).join(' ')).toBe(
      'think request reply validate execute call result observe think request text reply validate finish finish',
    );
    expect(events.at(-1).result.text).toBe('done');
  });

  test('gives messages that a later run accepts', async () => {
    const { messages } = await plain().agent.run('Look');
    const { agent, requests } = scripted([DONE]);
    await agent.run('And now?', { messages: JSON.parse(JSON.stringify(messages)) });
    expect(requests[0].messages).toEqual([...messages, { role: 'user', content: 'And now?' }]);
  });
});

test('a prompt may hold images', async () => {
  const { agent, requests } = scripted([DONE]);
  await agent.run([{ type: 'text', text: 'What is this?' }, image(Uint8Array.of(1, 2, 3), 'image/png')]);
  expect(requests[0].messages[0].content[1]).toEqual({ type: 'image', url: 'data:image/png;base64,AQID' });
});

test.each([
  ['', undefined, /not blank/],
  [[{ type: 'audio' }], undefined, /Part 0/],
  ['Hi', [{ role: 'tool', content: 'x' }], /messages\[0\]/],
])('a wrong prompt or history is refused: %j %j', async (prompt, messages, message) => {
  await expect(scripted([DONE]).agent.run(prompt, { messages })).rejects.toThrow(message);
});

test('the context reaches tools, and neither the model nor the inspector', async () => {
  const inspected = [];
  const who = anyTool((_, { context }) => context.secret.length);
  const { agent, requests } = scripted([calling(call('who')), DONE], { tools: { who } });
  const inspect = ({ event, snapshot }) => inspected.push(JSON.stringify([event, snapshot]));
  const result = await agent.run('Who?', { context: { secret: 'hunter2' }, inspect });
  expect(result.messages[1].calls[0].result.text).toBe('7');
  expect(JSON.stringify([requests, inspected, result])).not.toContain('hunter2');
});

test('a paused reply is sent back, and is no answer', async () => {
  const { agent, requests } = scripted([{ text: 'Searching.', stop: 'paused' }, DONE]);
  expect(await agent.run('Go')).toMatchObject({ status: 'done', text: 'done' });
  expect(requests[1].messages.at(-1)).toEqual({ role: 'assistant', text: 'Searching.', calls: [] });
});

describe('output', () => {
  const output = z.object({ when: z.iso.date().transform((day) => new Date(day)) });

  test('goes back to the model until it fits, and is then parsed', async () => {
    const replies = [{ text: 'Soon.' }, { text: '{"when":5}' }, { text: '```json\n{"when":"2027-01-05"}\n```' }];
    const { agent, requests } = scripted(replies, { output });
    expect(await agent.run('When?')).toMatchObject({ status: 'done', output: { when: new Date('2027-01-05') } });
    expect(requests[0].instructions).toContain('"when"');
    expect(requests[2].messages.at(-1).content).toContain('when: ');
  });

  test('that never fits ends the run', async () => {
    const { agent } = scripted(() => ({ text: 'Soon.' }), { output });
    expect(await agent.run('When?')).toMatchObject({ status: 'stopped', reason: 'noProgress', steps: 5 });
  });
});

describe('a failed request', () => {
  const down = (options) => new ModelError('server', 'It is down.', options);

  test('is tried four more times, with a growing wait', async () => {
    const clock = hastyClock();
    const { agent, requests } = scripted(() => Promise.reject(down()));
    expect((await agent.run('Go', { clock })).error).toEqual({ code: 'server', message: 'It is down.' });
    expect(requests).toHaveLength(5);
    expect(clock.waits.map((ms) => 2 ** Math.ceil(Math.log2(ms / 500)))).toEqual([1, 2, 4, 8]);
  });

  test('waits as long as the provider asks', async () => {
    const clock = hastyClock();
    await scripted([down({ retryAfterMs: 7000 }), DONE]).agent.run('Go', { clock });
    expect(clock.waits).toEqual([7000]);
  });

  test.each([
    ['auth', new ModelError('auth', 'No.'), 'done'],
    ['a wait of an hour', down({ retryAfterMs: 3_600_000 }), 'done'],
    ['an error of any kind', new Error('Oops.'), 'done'],
    ['a refusal', new ModelError('refused', 'No.'), 'failed'],
  ])('is not retried after %s, and may fall back', async (_, error, status) => {
    const agent = createAgent({ model: [scriptedModel([error, { text: 'retried' }]), scriptedModel([DONE])] });
    expect(await agent.run('Go')).toMatchObject({ status, text: status === 'done' ? 'done' : '' });
  });

  test('includes a silent model, which need not cooperate', async () => {
    const model = [scriptedModel(never), scriptedModel([DONE])];
    const clock = { now: () => performance.now(), after: hastyClock().after };
    const events = await Array.fromAsync(createAgent({ model, limits: { idleTimeoutMs: 5 } }).stream('Go', { clock }));
    expect(events.filter(({ error }) => error?.code === 'idle')).toHaveLength(5);
    expect(events.at(-1).result.status).toBe('done');
  });

  test('includes an answer that was cut off, whose tokens still count', async () => {
    const { agent } = scripted([{ text: 'There are for', stop: 'length', usage: { outputTokens: 9 } }]);
    expect(await agent.run('Go')).toMatchObject({
      error: { code: 'truncated' },
      text: 'There are for',
      usage: { outputTokens: 9 },
    });
  });
});

describe('cancel', () => {
  test.each(['think', 'validate', 'execute', 'observe', 'error'])(
    'works in %s, and nothing starts after it',
    async (state) => {
      const started = [];
      const script = [calling(call('write'), call('write')), new ModelError('server', 'Down.'), DONE];
      const { agent } = scripted(script, { tools: { write: anyTool(() => 'ok') } });
      const stop = new AbortController();
      const onEvent = (event) => {
        if (stop.signal.aborted && ['request', 'call'].includes(event.type)) started.push(event);
        if (event.state === state) stop.abort();
      };
      const result = await agent.run('Go', { signal: stop.signal, onEvent });
      expect(result).toMatchObject({ status: 'stopped', reason: 'cancelled', unknown: [] });
      expect(started).toEqual([]);
    },
  );

  test('does not wait for a tool, and answers every call', async () => {
    const [slow, stop] = [gate(), new AbortController()];
    const { agent } = scripted([calling(call('write'), call('write'))], { tools: { write: anyTool(slow.wait) } });
    slow.entered.then(() => stop.abort());
    expect(statusesIn(await agent.run('Go', { signal: stop.signal }))).toEqual(['unknown', 'skipped']);
  });

  test('follows from leaving the loop over events', async () => {
    const signals = [];
    const { agent } = scripted((_, hooks) => {
      signals.push(hooks.signal);
      hooks.onText('Hel');
      return never();
    });
    for await (const event of agent.stream('Go')) if (event.type === 'text') break;
    expect(signals[0].aborted).toBe(true);
  });
});

test('a listener that throws fails the run, and says so', async () => {
  const onText = () => {
    throw new Error('Bad socket.');
  };
  expect((await scripted([DONE]).agent.run('Go', { onText })).error.code).toBe('listener');
});
