// node wide/interfaces.mjs [--steps 100 ...] [--store memory|sqlite] [--only <word of a row> ...] [--reps 3]
// What HTTP and the inspector add to the library's own cost. The model is scripted, and clients are another process.
import assert from 'node:assert/strict';
import { execFileSync, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as turn } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { getRequestListener } from '@hono/node-server';
import { createAgent, memory, tool } from 'agentchart';
import { connect } from 'agentchart/client';
import { openInspector } from 'agentchart/inspector';
import { createHandler } from 'agentchart/server';
import { sqlite } from 'agentchart/sqlite';
import { scriptedModel } from 'agentchart/testing';
import { z } from 'zod';
import { RESULT } from '../lib/workload.mjs';

const FINAL = 'That is all.';

/** Each checks that it got the whole thread. */
const CLIENTS = {
  async follow(url, threadId, steps) {
    const chat = connect({ url, threadId });
    const { promise, resolve } = Promise.withResolvers();
    const unsubscribe = chat.subscribe(() => chat.getSnapshot().status === 'done' && resolve());
    await Promise.all([chat.send('Go'), promise]);
    unsubscribe();
    assert.equal(chat.getSnapshot().messages.length, steps + 2);
  },
  async agUi(url, threadId, steps) {
    const body = JSON.stringify({ threadId, runId: 'r', messages: [{ id: 'm', role: 'user', content: 'Go' }] });
    const response = await fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
    assert.equal((await response.text()).split('TOOL_CALL_RESULT').length, steps + 1);
  },
  async load(url, threadId, steps) {
    assert.equal((await (await fetch(`${url}/threads/${threadId}`)).json()).messages.length, steps + 2);
  },
};

function agentOf(steps, store) {
  // It gives the event loop a turn, as a real model does, or many steps would share one update.
  const model = scriptedModel(async ({ messages: { length } }, { onText }) => {
    await turn();
    const reply = length > steps ? { text: FINAL } : { text: 'Looking.', calls: [{ name: 'look', args: { length } }] };
    onText(reply.text);
    await turn();
    return reply;
  });
  const look = tool({
    description: 'Look up a record.',
    input: z.object({ length: z.number() }),
    effect: 'read',
    run: ({ length }) => turn(`${length}: ${RESULT}`),
  });
  return createAgent({ model, tools: { look }, limits: { maxSteps: steps + 1 }, store });
}

async function cpuMs(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function measure() {
  const { values } = parseArgs({
    options: {
      steps: { type: 'string', multiple: true, default: ['100', '1000', '10000'] },
      store: { type: 'string', default: 'memory' },
      only: { type: 'string', multiple: true, default: [''] },
      reps: { type: 'string', default: '3' },
    },
  });
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(mkdtempDisposableSync(join(tmpdir(), 'agentchart-bench-'))).path;
  const clients = stack.adopt(fork(import.meta.filename), (child) => child.connected && child.disconnect());
  clients.on('exit', (code) => assert(!code, 'A client failed.'));
  let browser;

  const run = async ({ agent }) => assert.equal((await agent.thread('t', { owner: 'u' }).send('Go')).text, FINAL);

  async function served(client, { agent, steps }) {
    const handler = createHandler(agent, { authenticate: () => ({ owner: 'u' }) });
    await using server = createServer(getRequestListener(handler, { overrideGlobalObjects: false }));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const ms = await cpuMs(() => {
      clients.send([client, `http://127.0.0.1:${server.address().port}`, 't', steps]);
      return once(clients, 'message');
    });
    await handler.shutdown();
    server.closeAllConnections();
    return ms;
  }

  /** From asking for the page until it shows the last reply, and until it has the whole thread. */
  async function opened(trial, isWatched) {
    if (!isWatched) await run(trial);
    await using inspector = await openInspector(trial.agent);
    if (isWatched) await run(trial);
    if (!browser) {
      const { chromium } = await import('playwright-core');
      const executablePath = execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
      browser = stack.use(await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] }));
    }
    await using page = await browser.newPage();
    const devtools = await page.context().newCDPSession(page);
    await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
    await page.addInitScript(() => {
      const when = (selector) =>
        new Promise((resolve) => {
          const look = () => document.querySelector(selector) && resolve(performance.now());
          new MutationObserver(look).observe(document, { subtree: true, childList: true });
        });
      globalThis.walls = Promise.all(['.ending', 'main:not([inert]) .ending'].map(when));
    });
    let walls;
    const server = await cpuMs(async () => {
      await page.goto(`${inspector.url}&thread=t`);
      walls = await page.evaluate('walls');
    });
    const { metrics } = await devtools.send('Performance.getMetrics');
    return [...walls, server, 1000 * metrics.find(({ name }) => name === 'TaskDuration').value];
  }

  const perStep = (work) => async (trial) => (1000 * (await work(trial))) / trial.steps;
  const afterRun = (work) => (trial) => run(trial).then(() => work(trial));
  const ROWS = {
    'A step, CPU µs: the library alone': perStep((trial) => cpuMs(() => run(trial))),
    'A step, CPU µs: HTTP, followed by `connect`': perStep((trial) => served('follow', trial)),
    'A step, CPU µs: HTTP, AG-UI': perStep((trial) => served('agUi', trial)),
    'A step, CPU µs: under the inspector': perStep(async (trial) => {
      await using _inspector = await openInspector(trial.agent);
      return await cpuMs(() => run(trial));
    }),
    'Loading, CPU ms: the library alone': afterRun(({ agent }) => cpuMs(() => agent.thread('t').read())),
    'Loading, CPU ms: HTTP': afterRun((trial) => served('load', trial)),
    'The page, ms (end shown / all loaded / server CPU / page CPU): a stored thread': (trial) => opened(trial, false),
    'The page, likewise: a thread that it watched': (trial) => opened(trial, true),
  };

  async function sample(take, steps) {
    const store = values.store === 'sqlite' ? sqlite(join(folder, randomUUID())) : memory();
    const figures = [await take({ agent: agentOf(steps, store), steps })].flat();
    store.close?.();
    return figures;
  }

  const row = (cells) => console.log(`| ${cells.join(' | ')} |`);
  row([`Steps, with the ${values.store} store`, ...values.steps]);
  row(['---', ...values.steps.map(() => '---:')]);
  for (const [title, take] of Object.entries(ROWS)) {
    if (!values.only.some((word) => title.includes(word))) continue;
    for (let n = 0; n < 4; n++) await sample(take, 500);
    const cells = [];
    for (const steps of values.steps.map(Number)) {
      const samples = [];
      for (let rep = 0; rep < Number(values.reps); rep++) samples.push(await sample(take, steps));
      const median = (_, at) => samples.map((all) => all[at]).sort((a, b) => a - b)[samples.length >> 1];
      const medians = samples[0].map(median);
      cells.push(medians.map((figure) => figure.toFixed(figure < 10 ? 1 : 0)).join(' / '));
    }
    row([title, ...cells]);
  }
}

if (process.send) process.on('message', ([name, ...args]) => CLIENTS[name](...args).then(() => process.send('done')));
else await measure();
