// A real agent, whose scripted model, tools, schemas, store and clock move only when the test says so.
import { setImmediate as quiet } from 'node:timers/promises';
import { createAgent, memory } from 'agentchart';
import { scriptedModel } from 'agentchart/testing';
import { vi } from 'vitest';
import { createActor } from 'xstate';
import { z } from 'zod';
import { callByRef } from '../../machines/thread.ts';
import { realClock } from '../../src/clock.ts';
import { post } from '../../src/journal.ts';
import { anyTool } from '../support/agents.ts';
import { TICK_MS } from './scenarios.ts';

/** Timers are told apart by their length. */
export const WAITS = { tick: 1000, backoff: 7000, tool: 120_000, approval: 9e6 };

let world: World;
const checked = (isValid) => async () => (await world.hold('validate')) ?? isValid;
const inputs = [false, true].map((isValid) => z.object({ n: z.number() }).refine(checked(isValid)));
const run = (_, call) => world.enter(call);
const testTool = (options, isValid = true) => anyTool(run, { input: inputs[Number(isValid)], ...options });
function reconcile() {
  world.search = Promise.withResolvers();
  return world.search.promise;
}

const OPTIONS = {
  tools: {
    read: testTool({ effect: 'read' }),
    flaky: testTool({ effect: 'read', retries: 1 }),
    asker: testTool({ effect: 'read' }),
    put: testTool({ effect: 'idempotent' }),
    plain: testTool({}),
    pay: testTool({ effect: 'write' }),
    traced: testTool({ reconcile }),
    gated: testTool({ approval: true }),
    invalid: testTool({ effect: 'write' }, false),
    banned: testTool({ effect: 'write' }),
  },
  policy: ({ tool }) => (tool === 'banned' ? 'deny' : 'allow'),
  output: z.object({ ok: z.boolean() }).refine(({ ok }) => checked(ok)()),
};

export class World {
  tools = new Map();
  /** What was started since the last move: tools by call id, and models by their place in the list. */
  started = [];
  asked = [];
  #timers = new Set();
  #held = [];
  #now = 0;
  #store = memory();
  #clock = { ...realClock };

  constructor({ windows, overhead: _, wrapUp, ...limits }, inspect) {
    world = this;
    vi.useFakeTimers({ toFake: ['Date', 'performance', 'setInterval', 'clearInterval'] });
    Object.assign(realClock, { now: () => this.#now, after: (ms, callback) => this.#after(ms, callback) });
    const store = this.#store;
    const given = Object.entries(limits).filter(([, limit]) => limit !== null);
    this.inspect = inspect;
    this.agent = createAgent({
      ...OPTIONS,
      wrapUp,
      limits: { ...Object.fromEntries(given), approvalTimeoutMs: WAITS.approval },
      model: windows.map((window, at) => ({ ...this.#model(at), contextWindow: window ?? undefined, breaker: false })),
      store: {
        ...store,
        inMemory: false,
        append: (...args) => this.hold('observe', 'error').then(() => store.append(...args)),
        read: (...args) => this.hold('recover').then(() => store.read(...args)),
      },
    });
    this.#start({});
  }

  get snapshot() {
    return this.actor.getSnapshot();
  }

  get context() {
    return this.snapshot.context;
  }

  #start(options) {
    const onText = (text) => {
      if (text === 'Throw') throw new Error('It threw.');
    };
    this.actor = createActor(this.agent.machine, {
      input: { prompt: 'Go', onText },
      inspect: this.inspect,
      ...options,
    });
    this.actor.start();
  }

  #model(at) {
    const reply = ({ messages }, hooks) => {
      this.asked.push(at);
      this.request = { ...Promise.withResolvers(), messages, hooks };
      return this.request.promise;
    };
    return scriptedModel(reply, { prices: { input: 1e6, output: 0 } });
  }

  #after(ms, callback) {
    const timer = { ms, callback };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  #fire(fits) {
    const due = [...this.#timers].filter(fits);
    for (const timer of due) if (this.#timers.delete(timer)) timer.callback();
    return due.length > 0;
  }

  enter({ key, ask, charge }) {
    const { id } = callByRef(this.context, key);
    const work = Promise.withResolvers();
    // Calls are entered in the order that their timeouts were set.
    const timer = [...this.#timers].find(({ ms, id }) => ms === WAITS.tool && !id);
    timer.id = id;
    this.started.push(id);
    this.tools.set(id, { ...work, charge, ask: () => work.resolve(ask('Which?')), timeOut: timer.callback });
    return work.promise;
  }

  /** Keeps the work of these states waiting, until it is released or the run moves on. */
  async hold(...states) {
    const state = this.snapshot.value;
    if (states.includes(state) && !this.isFree) await new Promise((resolve) => this.#held.push({ state, resolve }));
  }

  /** Lets the present state's work finish. */
  async release() {
    const { value } = this.snapshot;
    do {
      for (const { resolve } of this.#held.splice(0)) resolve();
      await quiet();
    } while (this.snapshot.value === value && (this.#held.length > 0 || this.#fire(({ ms }) => ms === WAITS.backoff)));
  }

  /** Waits until only the test can move. Waits too short to matter, as before a tool's retry, are skipped. */
  async settle() {
    for (let isBusy = true; isBusy;) {
      await quiet();
      const stale = this.#held.filter(({ state }) => state !== this.snapshot.value);
      this.#held = this.#held.filter((held) => !stale.includes(held));
      for (const { resolve } of stale) resolve();
      isBusy = this.#fire(({ ms }) => ms < WAITS.tick) || stale.length > 0;
    }
    return { started: this.started.splice(0), asked: this.asked.splice(0) };
  }

  tick() {
    this.#now += TICK_MS;
    this.#fire(({ ms }) => ms === WAITS.tick);
  }

  expire() {
    vi.setSystemTime(Date.now() + WAITS.approval);
    this.#fire(({ ms }) => ms === WAITS.approval);
  }

  post(fact) {
    return post(this.agent.store, this.context.threadId, 0, fact);
  }

  cancelElsewhere() {
    return this.agent.with({ store: this.#store }).thread(this.context.threadId).cancel();
  }

  async #stop() {
    this.isFree = true;
    this.actor.stop();
    for (const { resolve } of this.#held.splice(0)) resolve();
    await quiet();
    this.isFree = false;
  }

  async restore() {
    const snapshot = JSON.parse(JSON.stringify(this.actor.getPersistedSnapshot()));
    await this.#stop();
    this.#start({ snapshot });
  }

  async [Symbol.asyncDispose]() {
    await this.#stop();
    Object.assign(realClock, this.#clock);
    vi.useRealTimers();
  }
}
