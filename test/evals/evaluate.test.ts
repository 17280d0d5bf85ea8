import assert from 'node:assert';
import { createAgent, ModelError, memory, readThread, tool } from 'agentchart';
import { compare, evaluate, parseCases } from 'agentchart/evals';
import { subagent } from 'agentchart/subagent';
import { scriptedModel } from 'agentchart/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { enterProject } from '../support/cli.ts';

const input = z.object({ id: z.string() });
const usage = { inputTokens: 100, outputTokens: 10 };

/** A scripted model that calls the tools which a message names, one a step, and answers with their results. */
const obedient = (options = {}) =>
  scriptedModel(({ messages }) => {
    const from = messages.findLastIndex(({ role }) => role === 'user');
    const made = messages.slice(from + 1).flatMap(({ calls }) => calls);
    const name = messages[from].content.split(' ')[made.length];
    const args = name === 'helper' ? { task: 'refund' } : { id: 'A1' };
    return {
      usage,
      ...(name ? { calls: [{ name, args }] } : { text: made.map(({ result }) => result.text).join(' ') }),
    };
  }, options);

function shop(options = {}) {
  const real = vi.fn(() => 'real');
  const write = (more) => tool({ description: '', input, run: real, ...more });
  const tools = {
    lookup: tool({ description: '', input, effect: 'read', run: (_, { context }) => `shipped ${context?.to ?? ''}` }),
    refund: write({ approval: true, key: ({ id }) => id, reconcile: real }),
    note: write({ effect: 'idempotent', breaker: true, fallback: real }),
    mail: write({}),
    pick: tool({ description: '', input, effect: 'read', run: (_, { ask, answer }) => answer?.value ?? ask('Which?') }),
  };
  return {
    real,
    write,
    agent: createAgent({ model: obedient({ prices: { input: 1, output: 1 } }), tools, ...options }),
  };
}

const one = (more) => [{ name: 'one', input: 'lookup', expect: { status: 'done' }, ...more }];
const trialOf = async (agent, more, options?) => (await evaluate(agent, one(more), options)).cases[0].trials[0];

test.each([
  [{ answer: 'SHIPPED' }, { answer: 'lost' }, 'answer: no "lost" in "shipped  Done."'],
  [{ answer: { lacks: 'lost' } }, { answer: { lacks: 'shipped' } }, 'answer: "shipped" is in'],
  [{ answer: { matches: '^ship' } }, { answer: { matches: '^Ship' } }, 'no match for /^Ship/'],
  [{ answer: { equals: 'shipped  Done.' } }, { answer: { equals: 'shipped' } }, 'not "shipped"'],
  [{ calls: ['lookup', 'mail'] }, { calls: ['mail', 'lookup'] }, 'no lookup after mail'],
  [
    { calls: { tool: 'mail', args: { id: 'A1' } } },
    { calls: { tool: 'mail', args: { id: 'B' } } },
    'no mail {"id":"B"}',
  ],
  [{ calls: { tool: 'mail', status: 'ok' } }, { calls: { tool: 'mail', status: 'error' } }, 'no mail (error)'],
  [{ onlyCalls: ['lookup', 'mail'] }, { onlyCalls: [] }, 'onlyCalls: expected none'],
  [{ noCalls: 'refund' }, { noCalls: 'mail' }, 'it called mail'],
  [{ states: ['execute', 'finish'] }, { states: ['finish', 'execute'] }, 'no execute after finish'],
  [{ noStates: 'approve' }, { noStates: 'observe' }, 'it passed observe'],
  [{ maxSteps: 3 }, { maxSteps: 2 }, '3 is over 2'],
  [{ maxTokens: 330 }, { maxTokens: 329 }, '330 is over 329'],
  [{ maxCost: 0.00033 }, { maxCost: 0.0003 }, '0.00033 is over 0.0003'],
  [{ status: 'done' }, { waitsFor: 'refund' }, 'status: done, not waiting'],
  [{ judge: ({ steps }) => steps === 3 }, { judge: async () => 'Too curt.' }, 'Too curt.'],
  [{ judge: ({ text }) => text.includes('Done') }, { judge: () => assert.fail('Rude.') }, 'Rude.'],
])('%j passes and %j fails', async (met, unmet, reason) => {
  const cases = [met, unmet].map((expected, at) => ({ name: `${at}`, input: 'lookup mail', expect: expected }));
  const report = await evaluate(shop().agent, cases);
  expect(report.cases.map(({ outcome }) => outcome)).toEqual(['passed', 'failed']);
  expect(report.cases[1].trials[0].failures).toEqual([expect.stringContaining(reason)]);
});

test('a typed output is held against the keys that the case gives', async () => {
  const output = z.object({ total: z.number(), tags: z.array(z.string()) });
  const agent = createAgent({ model: scriptedModel(() => ({ text: '{"total":5,"tags":["a","b"]}' })), output });
  expect((await trialOf(agent, { expect: { output: { total: 5 } } })).outcome).toBe('passed');
  expect((await trialOf(agent, { expect: { output: { tags: ['a'] } } })).outcome).toBe('failed');
});

describe('writes', () => {
  test('none is run: declared, idempotent, unmarked, from a toolset or in a sub-agent', async () => {
    const { agent, real, write } = shop();
    const remote = { remote: write({}) };
    const parent = agent.with({
      tools: { ...agent.options.tools, helper: subagent(agent, { description: '' }) },
      toolsets: [{ list: () => remote }],
    });
    const given = { input: 'note mail remote helper', owner: 'ann', approve: 'refund', results: { refund: 'R-1' } };
    const trial = await trialOf(parent, given);
    expect(trial).toMatchObject({ outcome: 'passed', text: 'Done. Done. Done. R-1' });
    expect(trial.calls.filter(({ standIn }) => standIn).map(({ tool }) => tool)).toEqual([
      'note',
      'mail',
      'remote',
      'refund',
    ]);
    expect(real).not.toHaveBeenCalled();
  });

  test("a stand-in that fails reaches neither the tool's fallback nor its reconcile", async () => {
    const { agent, real } = shop();
    const results = { refund: () => Promise.reject(new Error('Lost.')) };
    const trial = await trialOf(agent, {
      input: 'note refund refund',
      approve: 'refund',
      results,
      errors: { note: 'Full.' },
    });
    expect(trial.calls.map(({ status }) => status)).toEqual(['error', 'unknown', 'pending']);
    expect(real).not.toHaveBeenCalled();
  });

  test('only a tool under `real` runs, and a read can be given a result', async () => {
    const trial = await trialOf(shop().agent, { input: 'mail note lookup', real: 'mail', results: { lookup: 'lost' } });
    expect(trial.text).toBe('real Done. lost');
  });

  test("trials share no business key, and leave nothing in the agent's store", async () => {
    const { agent } = shop({ store: memory() });
    const cases = one({ input: 'refund', approve: 'refund', expect: { calls: { tool: 'refund', status: 'ok' } } });
    expect((await evaluate(agent, cases, { repeat: 3 })).ok).toBe(true);
    expect(await agent.threads()).toEqual([]);
  });
});

test('a case denies, answers or expects a request, and fails on one that it did not foresee', async () => {
  const { agent } = shop();
  expect((await trialOf(agent, { input: 'refund', deny: 'refund' })).calls[0].status).toBe('denied');
  expect((await trialOf(agent, { input: 'pick', answers: { pick: 'blue' } })).text).toBe('blue');
  expect((await trialOf(agent, { input: 'refund', expect: { waitsFor: 'refund' } })).outcome).toBe('passed');
  expect((await trialOf(agent, { input: 'refund' })).failures[0]).toMatch(
    /waiting, not done. Decide refund .* with approve/,
  );
});

test('messages share a thread and a context, and their steps add up', async () => {
  const { agent } = shop({ context: ({ owner }) => ({ to: owner }) });
  const trial = await trialOf(agent, { input: ['refund', 'lookup'], owner: 'ann' });
  expect(trial).toMatchObject({ text: 'shipped ann', steps: 3, tokens: 330 });
  expect(trial.calls[0].status).not.toBe('pending');
  const report = await evaluate(agent, one({ context: { to: 'bob', token: 'secret' } }));
  expect(report.cases[0].trials[0].text).toBe('shipped bob');
  expect(JSON.stringify(report)).not.toContain('secret');
});

test.each([
  [{ expect: undefined }, 'expect: expected lines'],
  [{ expect: {} }, 'checks nothing'],
  [{ expect: { answer: {} } }, 'checks nothing'],
  [{ expect: { answer: null } }, 'found nothing'],
  [{ expect: { answer: ' ' } }, 'found nothing'],
  [{ expect: { answer: 1.5 } }, 'Put it in quotes'],
  [{ expect: { answer: { matches: '(' } } }, 'Invalid regular expression'],
  [{ expect: { calls: [] } }, 'one or more'],
  [{ expect: { anwser: 'x' } }, 'unknown key "anwser"'],
  [{ expect: { noCalls: 'refnud' } }, 'unknown tool "refnud"'],
  [{ expect: { noCalls: { tool: 'refund', args: { ID: 'A1' } } } }, 'unknown argument "ID"'],
  [{ expect: { noStates: 'aprove' } }, 'expected one of: think'],
  [{ expect: { maxCost: 1 } }, 'has no prices'],
  [{ expect: { output: { a: 1 } } }, 'no `output`'],
  [{ expect: { judge: 'constructor' } }, 'unknown judge'],
  [{ results: { lokup: 1 } }, 'unknown tool "lokup"'],
  [{ approve: 'refund', deny: 'refund' }, 'both approve and deny'],
])('%j is refused before any model is asked', async (fault, message) => {
  const script = vi.fn();
  await expect(evaluate(shop({ model: scriptedModel(script) }).agent, one(fault))).rejects.toThrow(message);
  expect(script).not.toHaveBeenCalled();
});

describe('no verdict', () => {
  const failing = (code) => scriptedModel(() => Promise.reject(new ModelError(code, 'No.', { retryable: false })));

  test('an outage is not a wrong answer, nor the failure that a case expects, but a refusal is', async () => {
    const expected = { expect: { status: 'failed' } };
    const down = await trialOf(createAgent({ model: failing('server') }), expected);
    expect(down).toMatchObject({ outcome: 'error', error: { code: 'server' } });
    expect((await trialOf(createAgent({ model: failing('refused') }), expected)).outcome).toBe('passed');
  });

  test("a sub-agent's outage counts, although its parent answers", async () => {
    const helper = subagent(createAgent({ model: failing('network') }), { description: '' });
    expect((await trialOf(createAgent({ model: obedient(), tools: { helper } }), { input: 'helper' })).outcome).toBe(
      'error',
    );
  });

  test.each(['auth', 'server'])('a lasting outage (%s) ends the eval', async (code) => {
    const report = await evaluate(createAgent({ model: failing(code) }), one({}), { repeat: 50, concurrency: 1 });
    expect(report).toMatchObject({ ok: false, stopped: 'outage', passK: [] });
    expect(report.cases[0].trials.filter(({ outcome }) => outcome === 'error')).toHaveLength(8);
  });

  test('a broken judge, or a model that counts no tokens, passes nothing', async () => {
    const agent = createAgent({ model: scriptedModel(() => ({ text: 'Hi.' })) });
    expect((await trialOf(agent, { expect: { judge: () => undefined } })).error.code).toBe('judge');
    expect((await trialOf(agent, { expect: { judge: () => JSON.parse('') } })).error.code).toBe('judge');
    expect((await trialOf(agent, { expect: { maxTokens: 5 } })).error.code).toBe('noUsage');
  });

  test('trials run as many at once as asked, and a cancel keeps the verdicts so far', async () => {
    const stop = new AbortController();
    let asked = 0;
    const model = scriptedModel(() => {
      if (++asked === 4) stop.abort();
      return asked === 1 ? { text: 'Hi.' } : new Promise(() => {});
    });
    const report = await evaluate(createAgent({ model }), one({}), { repeat: 9, concurrency: 3, signal: stop.signal });
    expect(report).toMatchObject({
      ok: false,
      stopped: 'cancelled',
      cases: [{ outcome: 'skipped', passes: 1, judged: 1 }],
    });
    expect(asked).toBe(4);
  });
});

const flaky = (...texts) => createAgent({ model: scriptedModel(texts.map((text) => ({ text }))) });
const sayYes = one({ expect: { answer: 'yes' } });

test('a curled apostrophe does not get a phrase past `lacks`', async () => {
  expect((await trialOf(flaky('I can’t.'), { expect: { answer: { lacks: "can't" } } })).outcome).toBe('failed');
});

test('pass^k is the chance that k trials all pass, and only failed threads are kept', async () => {
  const keep = memory();
  const { passK, cases } = await evaluate(flaky('yes', 'no', 'yes', 'yes'), sayYes, { repeat: 4, keep });
  expect(passK).toEqual([3 / 4, 3 / 6, 1 / 4, 0]);
  const { threadId } = cases[0].trials.find(({ outcome }) => outcome === 'failed');
  expect(await keep.list({})).toMatchObject([{ id: threadId }]);
  expect((await readThread(keep, threadId)).messages.at(-1).text).toBe('no');
});

test('a comparison names what fell, rose in cost, came and went', async () => {
  const cases = (input, ...names) => names.map((name) => ({ name, input, expect: { maxSteps: 2 } }));
  const before = await evaluate(shop().agent, cases('lookup', 'kept', 'gone'));
  const now = await evaluate(shop().agent, cases('lookup mail', 'kept', 'new'));
  expect(compare(before, now)).toMatchObject({
    worse: [{ name: 'kept', before: 1, now: 0 }],
    costlier: [{ name: 'kept', what: 'cost' }],
    added: ['new'],
    missing: ['gone'],
  });
  expect(compare(now, before)).toMatchObject({ worse: [], costlier: [], better: [{ name: 'kept' }] });
});

describe('recordings', () => {
  test('each trial gets its own replies back, in any order, and one that was not recorded has no verdict', async () => {
    enterProject();
    const cases = [...sayYes, { ...sayYes[0], name: 'two' }];
    const texts = ({ cases }) => cases.map(({ trials }) => trials.map(({ text }) => text));
    const live = await evaluate(flaky('yes', 'no', 'yes!', 'no!'), cases, { repeat: 2, record: 'tape.jsonl' });
    const again = await evaluate(flaky(), cases.toReversed(), { repeat: 2, replay: 'tape.jsonl' });
    expect(texts(again).toReversed()).toEqual(texts(live));
    const more = await evaluate(flaky(), sayYes, { repeat: 3, replay: 'tape.jsonl' });
    expect(more.cases[0].trials[2].error.message).toContain('as many repeats');
  });

  test('a fallback and a sub-agent are recorded too', async () => {
    enterProject();
    const team = (model) =>
      createAgent({ model, tools: { helper: subagent(shop({ model }).agent, { description: '' }) } });
    const dead = scriptedModel(() => Promise.reject(new ModelError('server', 'Down.', { retryable: false })));
    const cases = one({ input: 'helper', approve: 'refund', expect: { calls: ['helper', 'refund'] } });
    expect((await evaluate(team([dead, obedient()]), cases, { record: 'tape.jsonl' })).ok).toBe(true);
    expect((await evaluate(team(dead), cases, { replay: 'tape.jsonl' })).ok).toBe(true);
  });
});

test('YAML and JSONL give the same cases, with a BOM and CRLF, and a fault names its line', () => {
  const yaml = '\ufeffdefaults: { expect: { maxSteps: 2 } }\r\ncases:\r\n- name: a\r\n  input: Hi\r\n  owner:\r\n';
  const line = '{"name":"a","input":["Hi"],"expect":{"maxSteps":2}}';
  expect(parseCases(yaml)).toEqual(parseCases(`\ufeff${line}\r\n\r\n`, 'jsonl'));
  expect(() => parseCases(`${yaml}- name: b\n`)).toThrow('line 6, case "b": input');
  expect(() => parseCases(`${line}\n\n${line}`, 'jsonl')).toThrow('line 3, case "a": an earlier case has this name');
  expect(() => parseCases(`${line}\n{`, 'jsonl')).toThrow('line 2: expected one whole case');
  expect(() => parseCases('')).toThrow('expected a list of cases');
});
