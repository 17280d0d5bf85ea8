import { onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { connect } from '../../src/client/index.ts';
import { serveOnLoopback } from '../../src/http/loopback.ts';
import { createAgent, tool } from '../../src/index.ts';
import { createHandler } from '../../src/server/index.ts';
import { scriptedModel } from '../../src/testing/index.ts';

export const until = (check) => vi.waitFor(check, { timeout: 4000, interval: 5 });

/** A scripted model whose replies the test streams by hand. */
export function puppet() {
  const turns = [];
  const reply = (_, { onText }) => new Promise((end, fail) => turns.push({ say: onText, end, fail }));
  const turn = (at) => until(() => turns[at] ?? Promise.reject(new Error(`No request ${at} yet.`)));
  return { model: { ...scriptedModel([]), reply }, turn };
}

/** An agent that asks to refund, and then says so. */
export function refunder({ run = () => 'Paid.', ...options } = {}) {
  const ledger = [];
  const refund = tool({
    description: 'Refund an order.',
    input: z.object({ amount: z.number() }),
    approval: true,
    run: (args, { context }) => {
      ledger.push({ ...args, context });
      return run();
    },
  });
  const model = scriptedModel(({ messages }) =>
    messages.at(-1).role === 'user' ? { calls: [{ name: 'refund', args: { amount: 5 } }] } : { text: 'Settled.' },
  );
  return { ledger, agent: createAgent({ model, tools: { refund }, ...options }) };
}

export function authenticate({ headers }) {
  const owner = headers.get('x-user');
  return owner && { owner, context: { secret: `context of ${owner}` } };
}

/** Serves an agent on loopback until the test ends. */
export async function serve(agent, options = {}) {
  const errors = [];
  const handler = createHandler(agent, { authenticate, onError: (error) => errors.push(error), ...options });
  const { origin, close } = await serveOnLoopback(handler);
  onTestFinished(() => handler.shutdown().then(() => close()));

  async function ask(user, method, path, body) {
    const headers = { 'x-user': user, 'content-type': 'application/json' };
    const response = await fetch(origin + path, { method, headers, body: JSON.stringify(body) });
    return { http: response.status, ...(await response.json().catch(() => ({}))) };
  }

  function chat(user, threadId, more = {}) {
    const chat = connect({ url: origin, threadId, headers: { 'x-user': user }, ...more });
    onTestFinished(chat.subscribe(() => {}));
    return chat;
  }

  return { origin, handler, errors, ask, chat };
}
