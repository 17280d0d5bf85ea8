import { atMost, createAgent, enforce, never, neverAfter, onlyAfter, onlyWithApproval } from 'agentchart';
import { check, paths } from 'agentchart/testing';
import * as fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { enqueueActions } from 'xstate';
import { z } from 'zod';
import { explore } from '../../src/testing/check/check.ts';
import { anyTool } from '../support/agents.ts';

const untouched = vi.fn();
const agentWith = (kinds, options = {}) =>
  createAgent({
    model: { provider: 'none', id: 'none', reply: untouched },
    store: new Proxy({}, { get: () => untouched }),
    tools: Object.fromEntries(Object.entries(kinds).map(([name, kind]) => [name, anyTool(untouched, kind)])),
    ...options,
  });

const SHOP = { look: { effect: 'read' }, refund: { effect: 'write' } };
const calls = { look: [{ id: 1 }], refund: [{ id: 1 }, { id: 2 }] };
const SMALL = { calls: 2 };

test('a sound agent is ok, and its model, tools and store are left alone', async () => {
  const agent = agentWith({ ...SHOP, refund: { approval: true, key: ({ id }) => `${id}`, reconcile: untouched } });
  const report = await check(agent, {
    calls: { refund: [{ id: 1 }] },
    invariants: [atMost(1, 'refund', { same: 'id' }), onlyWithApproval('refund')],
  });
  expect(report).toMatchObject({
    ok: true,
    violations: [],
    neverRan: ['look'],
    bounds: { calls: 3, perStep: 2, crashes: 1 },
  });
  expect(report.transitions.covered).toBeLessThanOrEqual(report.transitions.total);
  expect(untouched).not.toHaveBeenCalled();
});

test('a violation comes with a shortest trace and its script', async () => {
  const { ok, violations } = await check(agentWith(SHOP), {
    calls,
    invariants: [({ calls }) => !calls.some(({ args }) => args.id === 2)],
  });
  expect({ ok, violations }).toEqual({
    ok: false,
    violations: [
      {
        invariant: 'invariants[0]',
        trace: ['the model calls refund({"id":2})', 'refund({"id":2}) starts'],
        script: { moves: [{ type: 'reply', calls: [{ name: 'refund', args: { id: 2 } }] }] },
      },
    ],
  });
});

test.each(
  [
    never(({ args }) => args.id === 2),
    atMost(1, 'refund'),
    atMost(1, 'refund', { same: 'id' }),
    onlyAfter('refund', 'look', { same: 'id' }),
    neverAfter('look', 'refund'),
    onlyWithApproval('refund'),
  ].map((rule) => [rule.name, rule]),
)('"%s" can be broken, and holds once it is enforced', async (_, rule) => {
  const options = { calls, bounds: SMALL, invariants: [rule] };
  expect((await check(agentWith(SHOP), options)).violations).toMatchObject([{ invariant: rule.name }]);
  const enforced = await check(agentWith(SHOP, { policy: enforce(rule) }), options);
  expect(enforced.ok).toBe(true);
  expect(enforced.neverRan).not.toContain('refund({"id":1})');
});

test('a policy that takes any earlier lookup for a good one is caught', async () => {
  const policy = ({ tool, calls }) =>
    tool === 'look' || calls.some((call) => call.tool === 'look') ? 'allow' : 'deny';
  const report = await check(agentWith(SHOP, { policy }), {
    calls,
    bounds: SMALL,
    invariants: [onlyAfter('refund', 'look')],
  });
  expect(report.violations).toHaveLength(1);
});

test('each context and each result is tried', async () => {
  const report = await check(agentWith(SHOP), {
    calls,
    bounds: SMALL,
    contexts: ['clerk', 'guest'],
    results: { look: ['fine', ({ id }) => `fraud ${id}`] },
    invariants: [({ calls, context }) => context === 'clerk' || calls[0]?.result !== 'fraud 1'],
  });
  expect(report.violations[0].script).toMatchObject({
    context: 'guest',
    moves: [{}, { type: 'returns', text: 'fraud 1' }],
  });
});

test('the report names what was never seen to run', async () => {
  const agent = agentWith({ ...SHOP, refund: { input: z.object({ id: z.literal(1) }) }, mail: {} });
  expect((await check(agent, { calls, bounds: SMALL })).neverRan).toEqual(['refund({"id":2})', 'mail']);
});

test.each([
  ['time', { timeoutMs: 0.001 }],
  ['memory', { maxStates: 10 }],
])('a search that runs out of %s is not ok', async (stoppedBy, limit) => {
  expect(await check(agentWith(SHOP), { calls, ...limit })).toMatchObject({ ok: false, stoppedBy, violations: [] });
  await expect(paths(agentWith(SHOP), { calls, ...limit })).rejects.toThrow(`ran out of ${stoppedBy}`);
});

test.each([
  [{ calls: {} }, 'needs a list of sample arguments'],
  [{ calls: { refnud: [{}] } }, 'no tool "refnud"'],
  [{ calls, invariants: [never('refnud')] }, 'no tool "refnud"'],
  [{ calls, invariant: [] }, 'no option "invariant"'],
  [{ calls, invariants: [async () => false] }, 'true or false'],
  [{ calls, bounds: { calls: 0 } }, 'positive whole number'],
])('a check that could not fail is refused: %j', async (options, message) => {
  await expect(check(agentWith(SHOP), options)).rejects.toThrow(message);
});

describe('the built-in invariants catch a broken chart', () => {
  const running = (call) => ({ ...call, status: 'running', attempt: call.attempt + 1, result: undefined });
  const runAnyway = enqueueActions(({ context: { step }, enqueue }) => {
    enqueue.assign({ step: step && { ...step, calls: step.calls.map(running) } });
    enqueue({ type: 'runCall' });
  });

  test.each([
    ['limits are never passed', { guards: { maxSteps: () => false } }, 1],
    ['every run ends or waits for a person', { guards: { allSettled: () => false } }],
    ['every run ends or waits for a person', { actions: { decide: () => {} } }],
    ['the history can be sent in every state', { guards: { isAnswer: () => false } }, 2],
    ['no invalid, forbidden or unapproved call runs', { actions: { decide: runAnyway } }],
    ['no write starts twice', { actions: { settleCall: runAnyway } }],
    ['nothing starts after a cancel', { actions: { stop: runAnyway } }],
  ])('%s', async (invariant, fault, maxSteps) => {
    const agent = agentWith({ refund: { approval: true } }, { limits: { maxSteps } });
    const broken = { ...agent, machine: agent.machine.provide(fault) };
    const { violations } = await check(broken, { calls: { refund: [{}] }, bounds: { calls: 1 }, maxStates: 500 });
    expect(violations.map((violation) => violation.invariant)).toContain(invariant);
  });
});

// CHECK_CALLS=3 and CHECK_AGENTS=30 make a long run of it.
test('the reduced search sees exactly the runs that the full search sees', async () => {
  const KINDS = [
    { effect: 'read' },
    { effect: 'read', retries: 1 },
    { effect: 'idempotent', key: () => 'k' },
    {},
    { approval: ({ id }) => id === 2 },
    { effect: 'write', parallel: true, key: ({ id }) => `${id}`, reconcile: untouched },
  ];
  const POLICIES = [
    undefined,
    enforce(onlyAfter('b', 'a', { same: 'id' })),
    ({ calls }) => (calls.at(-1)?.status === 'error' ? 'ask' : 'allow'),
  ];
  const LIMITS = [{}, { noProgress: 1 }, { maxToolCalls: 1 }];
  const runsSeen = async (agent, bounds, reduces) => {
    const seen = new Set();
    const invariants = [({ calls }) => seen.add(JSON.stringify(calls)).size > 0];
    const { report } = await explore(
      agent,
      { calls: { a: [{ id: 1 }], b: [{ id: 1 }, { id: 2 }] }, invariants, bounds },
      reduces,
    );
    expect(report.ok).toBe(true);
    return [...seen].sort();
  };
  const pick = (list) => fc.noBias(fc.constantFrom(...list));
  const property = fc.asyncProperty(
    pick(KINDS),
    pick(KINDS),
    pick(POLICIES),
    pick(LIMITS),
    async (a, b, policy, limits) => {
      const agent = agentWith({ a, b }, { policy, limits });
      const bounds = { calls: Number(process.env.CHECK_CALLS ?? 2) };
      expect(await runsSeen(agent, bounds, true)).toEqual(await runsSeen(agent, bounds, false));
    },
  );
  await fc.assert(property, { seed: 4, numRuns: Number(process.env.CHECK_AGENTS ?? 4), endOnFailure: true });
}, 600_000);
