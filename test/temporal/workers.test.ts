// Workers in this process, on a real Temporal server. Every model is scripted.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { createHandler } from 'agentchart/server';
import { sqlite } from 'agentchart/sqlite';
import { subagent } from 'agentchart/subagent';
import { connectWorkers, startWorker } from 'agentchart/temporal';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { wake } from '../../src/temporal/wake.ts';
import { anyTool, call, DONE, gate, never, scripted, statusesIn, textsIn } from '../support/agents.ts';
import { askingFor, firstId, shop } from '../support/shop.ts';
import { needTemporal, startTemporal } from '../support/temporal.ts';

const until = (check) => vi.waitFor(check, { timeout: 50_000, interval: 100 });

describe.skipIf(!needTemporal())('workers', { concurrent: true, timeout: 60_000 }, () => {
  let temporal: Awaited<ReturnType<typeof startTemporal>>;
  const folder = mkdtempSync(join(tmpdir(), 'agentchart-temporal-'));

  beforeAll(async () => {
    Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
    temporal = await startTemporal();
  });
  afterAll(async () => {
    await temporal.stop();
    rmSync(folder, { recursive: true });
  });

  /** A shop with a store and a task queue of its own. */
  async function office({ wrap = (store) => store, ...given } = {}) {
    const [taskQueue, errors, stack] = [randomUUID(), [], new AsyncDisposableStack()];
    const made = shop({ store: wrap(sqlite(join(folder, taskQueue))), ...given });
    const options = { ...temporal.options, taskQueue, onError: (error) => errors.push(error) };
    const client = stack.use(await connectWorkers(made.agent, options));
    const workflow = (id = 't', runId?) => temporal.client.workflow.getHandle(`${taskQueue}/thread/${id}`, runId);
    const hire = async () => stack.use(await startWorker(made.agent, options));
    const thread = client.thread('t', { owner: 'secret-owner' });
    return {
      ...made,
      taskQueue,
      errors,
      client,
      thread,
      workflow,
      hire,
      [Symbol.asyncDispose]: () => stack.disposeAsync(),
    };
  }

  test('run what a caller stored, and no word of it enters the history', async () => {
    let hasFailed = false;
    const wrap = (store) => ({
      ...store,
      append(id, append) {
        if (hasFailed || !append.driver?.leaseMs) return store.append(id, append);
        hasFailed = true;
        return Promise.reject(new Error('secret-store-error'));
      },
    });
    await using it = await office({
      wrap,
      script: askingFor(call('refund', { id: 'secret-argument', amount: 5 })),
      refund: { key: () => 'secret-key' },
      context: () => 'secret-context',
    });
    await it.thread.send('secret-message');
    expect(it.requests).toEqual([]);
    const { runId } = await it.workflow().describe();
    await it.hire();
    const id = firstId(await it.thread.result());
    await it.workflow().result();
    expect(await it.thread.approve(id, { by: 'secret-manager' })).toEqual({});
    expect(await it.thread.result()).toMatchObject({ status: 'done', text: 'done' });
    expect((await it.thread.approve(id)).ignored).toBeDefined();
    await it.workflow().result();
    expect(it.ledger).toEqual([{ id: 'secret-argument', amount: 5, context: 'secret-context' }]);
    expect(it.errors).toMatchObject([{ code: 'store', message: 'secret-store-error' }]);

    const runs = await until(async () => {
      const listed = await Array.fromAsync(temporal.client.workflow.list({ query: `TaskQueue = '${it.taskQueue}'` }));
      expect(listed.length).toBeGreaterThanOrEqual(3);
      expect(listed.map((run) => run.runId)).toContain(runId);
      return listed;
    });
    const histories = runs.map((run) => temporal.client.workflow.getHandle(run.workflowId, run.runId).fetchHistory());
    const text = wordsIn(await Promise.all(histories)).join('\n');
    // The thread's id and the failed attempt show that payloads and failures are being read.
    expect(text).toContain('"t"');
    expect(text).toContain("See the worker's log.");
    expect(text).not.toMatch(/secret|refund|Paid/);
  });

  test('expire an approval with nobody asking', async () => {
    await using it = await office({ limits: { approvalTimeoutMs: 2000 } });
    await it.thread.send('Refund');
    await it.hire();
    await it.workflow().result();
    const state = await it.thread.read();
    expect([state.status, statusesIn(state), it.ledger]).toEqual(['done', ['denied'], []]);
  });

  test('find the threads of a caller that died before its wake-up and of a server that stopped, and leave a fork alone', async () => {
    const model = gate();
    let isServing = false;
    await using it = await office({ script: () => (isServing ? model.wait() : DONE) });
    await it.agent.thread('source').send('Hello');
    const fork = await it.agent.thread('source').fork({ id: 'fork', at: 1 });
    isServing = true;
    const handler = createHandler(it.agent, { authenticate: () => ({ owner: 'me' }) });
    const post = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: '{"id":"m","content":"Hello"}',
    };
    expect((await handler(new Request('http://localhost/threads/served/messages', post))).ok).toBe(true);
    await model.entered;
    await handler.shutdown();
    isServing = false;
    await it.hire();
    await it.agent.thread('lost').later.send('Hello');
    for (const id of ['served', 'lost']) expect((await it.client.thread(id).result()).status).toBe('done');
    expect(await fork.journal()).toHaveLength(1);
    await it.client.thread('fork').resume();
    expect((await fork.result()).status).toBe('done');
  });

  test('leave a failed run alone until someone resumes it, and a cancelled one for good', async () => {
    let isBroken = true;
    await using it = await office({ script: () => (isBroken ? Promise.reject(new Error('secret')) : DONE) });
    const cancelled = it.client.thread('cancelled');
    await cancelled.send('Hello');
    await cancelled.cancel();
    await it.thread.send('Hello');
    await it.hire();
    expect((await it.thread.result()).status).toBe('failed');
    const asked = it.requests.length;
    await wake(temporal.client, it.taskQueue, 't');
    await Promise.all([it.workflow().result(), it.workflow('cancelled').result()]);
    expect(it.requests).toHaveLength(asked);
    expect(await cancelled.result()).toMatchObject({ reason: 'cancelled', steps: 0 });
    isBroken = false;
    await it.thread.resume();
    expect((await it.thread.result()).status).toBe('done');
  });

  test("answer every message, also one that races with the workflow's end", async () => {
    await using it = await office({ script: () => DONE });
    await it.hire();
    // The sweep would hide a lost wake-up.
    await temporal.client.workflow.getHandle(`${it.taskQueue}/sweep`).terminate();
    for (let sent = 1; sent <= 20; sent++) {
      await it.thread.send(`Message ${sent}`);
      while ((await it.thread.read()).messages.length < 2 * sent || (await it.thread.read()).status !== 'done') {
        await new Promise((resolve) => setTimeout(resolve, sent));
      }
    }
    expect(it.requests).toHaveLength(20);
  });

  test('keep a history short, and pay once when an activity runs again while the first lives', async () => {
    const payment = gate();
    let payments = 0;
    const run = () => ++payments && payment.wait();
    await using it = await office({ refund: { approval: false, effect: 'write', run } });
    await it.thread.send('Refund');
    const { runId } = await it.workflow().describe();
    await it.hire();
    await payment.entered;
    while ((await it.workflow().describe()).runId === runId) {
      await Promise.all(Array.from({ length: 20 }, () => wake(temporal.client, it.taskQueue, 't')));
    }
    expect((await it.workflow('t', runId).describe()).status.name).toBe('CONTINUED_AS_NEW');
    await until(async () => {
      const { events } = await it.workflow().fetchHistory();
      expect(events.some((event) => event.activityTaskCompletedEventAttributes)).toBe(true);
    });
    payment.open('Paid.');
    expect(statusesIn(await it.thread.result())).toEqual(['ok']);
    expect(payments).toBe(1);
  });

  test('that shut down finish a write, and hand over a thread and its sub-agent', async () => {
    const [payment, reading] = [gate(), gate()];
    let isFirst = true;
    const read = anyTool(() => (isFirst ? reading.wait() : 'Found.'), { effect: 'read' });
    const child = scripted(askingFor(call('read')), { tools: { read } }).agent;
    await using it = await office({
      tools: { helper: subagent(child, { description: 'Helps.' }), pay: anyTool(payment.wait, { effect: 'write' }) },
      script: (request) => askingFor(call(request.messages[0].content, { task: 'Find it.' }))(request),
    });
    const first = await it.hire();
    const paying = it.client.thread('paying');
    await Promise.all([it.thread.send('helper'), paying.send('pay'), payment.entered, reading.entered]);
    const stopped = first.shutdown();
    payment.open('Paid.');
    await stopped;
    expect([(await it.thread.read()).status, (await paying.read()).status]).toEqual(['interrupted', 'interrupted']);
    isFirst = false;
    await it.hire();
    expect(textsIn(await it.thread.result())).toEqual(['done']);
    expect(textsIn(await paying.result())).toEqual(['Paid.']);
  });

  test("pass on a sub-agent's request, and stop a run that is cancelled", async () => {
    const [child, model] = [shop(), gate()];
    await using it = await office({
      tools: { clerk: subagent(child.agent, { description: 'Refunds.' }) },
      script: (request) =>
        request.messages.length > 3 ? model.wait().then(never) : askingFor(call('clerk', { task: 'Refund.' }))(request),
    });
    await it.hire();
    await it.thread.send('Refund');
    await it.thread.approve(firstId(await it.thread.result()));
    expect((await it.thread.result()).status).toBe('done');
    expect(child.ledger).toHaveLength(1);
    await it.thread.send('Think');
    await model.entered;
    expect((await it.thread.cancel()).reason).toBe('cancelled');
  });

  test('refuse what cannot work, and name the cause', async () => {
    await using it = await office();
    await expect(startWorker(shop().agent, temporal.options)).rejects.toThrow('share threads through a store');
    await expect(startWorker(it.agent, { ...temporal.options, concurrency: 0 })).rejects.toThrow('concurrency');
    for (const open of [startWorker, connectWorkers]) {
      await expect(open(it.agent, { ...temporal.options, namespace: 'absent' })).rejects.toThrow('namespace "absent"');
      await expect(open(it.agent, { address: `http://${temporal.options.address}` })).rejects.toThrow('host:port');
    }
  });
});

/** Every string and every payload in a value, as text. */
function wordsIn(value) {
  if (value instanceof Uint8Array) return [new TextDecoder().decode(value)];
  if (typeof value === 'string') return [value];
  return Object.entries(value ?? {}).flatMap(([name, inner]) => [name, ...wordsIn(inner)]);
}
