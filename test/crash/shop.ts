// The agent of the crash tests. Its imports are relative, since child processes run it without vitest.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { createAgent, tool } from '../../src/index.ts';
import { sqlite } from '../../src/stores/sqlite.ts';
import { scriptedModel } from '../../src/testing/scripted-model.ts';

import { subagent } from '../../tools/subagent.ts';

export const linesOf = (path) =>
  existsSync(path)
    ? readFileSync(path, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line))
    : [];

export const appendLine = (path, value) => appendFileSync(path, `${JSON.stringify(value)}\n`);

/** The address is a SQLite file or a PostgreSQL URL. Either store has `close`. */
export async function openStore(address) {
  if (!address.startsWith('postgres://')) return sqlite(address);
  const store = (await import('../support/postgres.ts')).openPostgres(address);
  // A store waits out a restart only once it has reached its server, and a test may be restarting that now.
  for (let tries = 1; ; tries++) {
    try {
      await store.list({ limit: 0 });
      return store;
    } catch (error) {
      if (tries === 300 || !error.message.includes('cannot be reached')) throw error;
      await sleep(50);
    }
  }
}

/** A scripted model: for the message "A1:5 A2:9" it asks for each refund in a step of its own, then answers. */
function clerk({ messages }) {
  const asked = messages.findLastIndex((message) => message.role === 'user' && !message.note);
  const replies = messages.slice(asked).filter((message) => message.role === 'assistant');
  const [, id, amount] = [...messages[asked].content.matchAll(/(\w+):(\d+)/g)][replies.length] ?? [];
  if (!id) return { text: replies.map(({ calls }) => calls[0].result.status).join() || 'Fine.' };
  // Providers do reuse their ids.
  return { calls: [{ id: 'call_0', name: 'refund', args: { id, amount: Number(amount) } }] };
}

/** A scripted model that hands each request for a refund to a sub-agent, and repeats its answer. */
const manager = scriptedModel(({ messages }) => {
  const last = messages.at(-1);
  if (last.role === 'assistant') return { text: last.calls[0].result.text };
  const task = last.content.match(/\w+:\d+/g)?.join(' ');
  return task ? { calls: [{ name: 'delegate', args: { task } }] } : { text: 'Fine.' };
});

/** `hold` is awaited inside the write, `before` or `after` it pays, if `holdAt` says so. `breaker` is a URL that takes the database down for a moment. */
export async function shopAgent(
  { address, ledger, approval = true, keyed, reconciles, throws, holdAt, nested, breaker },
  hold?,
) {
  const breakStore = () => breaker && fetch(`${breaker}/${new URL(address).port}`);
  const model = scriptedModel(async (request) => {
    if (request.messages.length === 1) await breakStore();
    return clerk(request);
  });
  const refund = tool({
    description: 'Refund an order.',
    input: z.object({ id: z.string(), amount: z.number() }),
    effect: 'write',
    approval,
    key: keyed ? ({ id }) => id : undefined,
    async run({ id, amount }, { key }) {
      if (holdAt === 'before') await hold();
      await breakStore();
      appendLine(ledger, { id, amount, key });
      if (holdAt === 'after') await hold();
      if (throws) throw new Error('The connection was reset.');
      return `Paid ${amount}.`;
    },
    reconcile: reconciles ? (_, { key }) => linesOf(ledger).find((line) => line.key === key) : undefined,
  });
  const agent = createAgent({ model, tools: { refund }, store: await openStore(address) });
  return nested
    ? agent.with({ model: manager, tools: { delegate: subagent(agent, { description: 'Refunds.' }) } })
    : agent;
}
