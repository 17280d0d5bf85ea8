import { createInspector } from '@statelyai/inspect';
import { rolldown } from 'rolldown';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createActor, createMachine, toPromise } from 'xstate';
import { chart } from '../../machines/chart.ts';
import { Debugger } from '../../src/debugger.ts';
import { serveOnLoopback } from '../../src/http/loopback.ts';
import { createAgent } from '../../src/index.ts';
import { openStately } from '../../src/inspector/stately.ts';
import { StatelyLog } from '../../src/inspector/stately-log.ts';
import { openai } from '../../src/providers/openai.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { callOf, chatServer } from '../cli/chat-server.ts';
import { anyTool, call, calling, DONE } from '../support/agents.ts';
import { chromiumPath, launchBrowser } from '../support/browser.ts';
import { root } from '../support/project.ts';

const STATES = Object.keys(chart.root.states);

function agentOf(steps, text = '') {
  const replies = Array.from({ length: steps }, (_, n) => calling(call('look', { n })));
  const tools = { look: anyTool(({ n }) => `${n}${text}`, { effect: 'read' }) };
  return createAgent({ model: scriptedModel([...replies, DONE]), tools, limits: { maxSteps: steps + 1 } });
}

const statesIn = (events) =>
  events
    .filter(({ type, sessionId, rootId }) => type === '@xstate.snapshot' && sessionId === rootId)
    .map(({ snapshot }) => snapshot.value);
const chartIn = (events) => Object.keys(JSON.parse(events.find(({ name }) => name === 'agent').definition).states);
const eventsOf = (log) => log.after(0).map(({ json }) => JSON.parse(json));

test.each(['run', 'createActor', 'a parent machine'])('no key and no context is sent, through %s', async (way) => {
  const { url, requests } = await chatServer(callOf('look', {}), 401);
  const context = { token: 'SECRET-context' };
  const look = anyTool((_, { context }) => `seen ${context.token.length}`);
  const agent = createAgent({
    model: openai('m', { baseURL: url, apiKey: 'SECRET-key', api: 'chat' }),
    tools: { look },
  });
  const [log, sent] = [new StatelyLog(() => {}), []];
  agent.watch(log.watcher);
  const { inspect } = createInspector({ send: (event) => sent.push(event) }, { serializationDepthLimit: 30 });
  const input = { prompt: 'Hi', context: () => context };

  if (way === 'run') await agent.run('Hi', { context, inspect });
  else if (way === 'createActor') await toPromise(createActor(agent.machine, { input, inspect }).start());
  else createActor(createMachine({ context, invoke: { src: agent.machine, input } })).start();

  for (const events of [() => eventsOf(log), ...(way === 'a parent machine' ? [] : [() => sent])]) {
    await expect.poll(() => statesIn(events())).toContain('finish');
    expect(JSON.stringify(events())).toContain('seen 14');
    expect(JSON.stringify(events())).not.toContain('SECRET');
  }
  expect(requests[0].headers.authorization).toBe('Bearer SECRET-key');
});

test('what is kept does not grow with the history, or with the number of runs', async () => {
  const sizes = [];
  const log = new StatelyLog(() => {});
  for (const steps of [30, 120, 0, 0, 0, 0]) {
    const [agent, own] = [agentOf(steps, 'x'.repeat(steps * 50)), new StatelyLog(() => {})];
    for (const { watcher } of [log, own]) agent.watch(watcher);
    await agent.run('Hi');
    await expect.poll(() => statesIn(eventsOf(own)).at(-1)).toBe('finish');
    sizes.push(JSON.stringify(own.after(0)).length);
  }
  expect(sizes[1] / sizes[0]).toBeLessThan(1.1);
  expect(eventsOf(log).filter(({ definition }) => definition)).toHaveLength(5);
});

test('events need the token', async () => {
  await using stately = await openStately(agentOf(0));
  expect((await fetch(new URL('/api/events', stately.url))).status).toBe(401);
});

/** Stands in for Stately's page: it answers the handshake, and keeps what it is sent. */
const RECEIVER = `<script>
  window.events = [];
  // Stately's adapter drops what it has held back if it hears from a frame before that frame's load event.
  onload = () => setTimeout(() => {
    addEventListener('message', ({ data }) => events.push(data));
    (opener ?? parent).postMessage({ type: '@statelyai.connected' }, '*');
  }, 100);
</script>`;

async function servePage(html) {
  const server = await serveOnLoopback(() => new Response(html, { headers: { 'content-type': 'text/html' } }));
  onTestFinished(() => server.close());
  return server.origin;
}

describe.skipIf(!chromiumPath)('in Chromium', () => {
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  const received = (page) =>
    page
      .frames()[1]
      ?.evaluate('window.events ?? []')
      .catch(() => []) ?? [];
  const reaches = (page, state) =>
    expect.poll(async () => statesIn(await received(page)).at(-1), { timeout: 20_000 }).toBe(state);

  test('from Node, a late viewer gets the chart and the state, follows each step, and may reload', async () => {
    const agent = agentOf(40);
    await using stately = await openStately(agent, { url: await servePage(RECEIVER) });
    using debug = new Debugger(agent, { breakpoints: [({ context }) => context.run.steps === 40] });
    const result = agent.run('Hi');
    await debug.stopped();
    const page = await browser.newPage();
    await page.goto(stately.url);
    await reaches(page, 'validate');
    expect(chartIn(await received(page))).toEqual(expect.arrayContaining(STATES));
    await debug.step();
    await reaches(page, 'execute');
    debug.detach();
    await result;
    await page.frames()[1].evaluate('events = []; location.reload()');
    await expect.poll(async () => (await received(page))[0]?.type).toBe('@xstate.actor');
    await reaches(page, 'finish');
  });

  test("in a browser, Stately's own inspect shows every state, with stepping and no context", async () => {
    const app = `
      import { createBrowserInspector } from '${root}/node_modules/@statelyai/inspect/dist/index.mjs';
      import { createAgent, Debugger } from '${root}/src/index.ts';
      import { scriptedModel } from '${root}/src/testing/scripted-model.ts';
      const agent = createAgent({ model: scriptedModel([{ text: 'Hello' }]) });
      const { inspect } = createBrowserInspector({ url: '${await servePage(RECEIVER)}', iframe: document.querySelector('iframe') });
      window.debug = new Debugger(agent, { paused: true });
      agent.run('Hi', { inspect, context: { token: 'SECRET' } });`;
    const plugins = [
      { name: 'app', resolveId: (id) => (id === 'app' ? id : null), load: (id) => (id === 'app' ? app : null) },
    ];
    await using bundle = await rolldown({ input: 'app', platform: 'browser', plugins });
    const [{ code }] = (await bundle.generate({ codeSplitting: false })).output;
    const page = await browser.newPage();
    await page.goto(await servePage('<iframe></iframe>'));
    await page.addScriptTag({ content: code, type: 'module' });
    await reaches(page, 'think');
    for (const state of ['validate', 'finish']) {
      await page.evaluate('debug.step().then(() => {})');
      await reaches(page, state);
    }
    expect(chartIn(await received(page))).toEqual(expect.arrayContaining(STATES));
    expect(JSON.stringify(await received(page))).not.toContain('SECRET');
  });
});
