// The agent of the crash tests. Its imports are relative, since child processes run it without vitest.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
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
export const openStore = async (address) =>
  address.startsWith('postgres://') ? (await import('../support/postgres.ts')).openPostgres(address) : sqlite(address);

/** A scripted model: for the message "A1:5 A2:9" it asks for each refund in a step of its own, then answers. */
const model = scriptedModel(({ messages }) => {
  const asked = messages.findLastIndex((message) => message.role === 'user' && !message.note);
  const replies = messages.slice(asked).filter((message) => message.role === 'assistant');
  const [, id, amount] = [...messages[asked].content.matchAll(/(\w+):(\d+)/g)][replies.length] ?? [];
  if (!id) return { text: replies.map(({ calls }) => calls[0].result.status).join() || 'Fine.' };
  // Providers do reuse their ids.
  return { calls: [{ id: 'call_0', name: 'refund', args: { id, amount: Number(amount) } }] };
});

/** A scripted model that hands each request for a refund to a sub-agent, and repeats its answer. */
const manager = scriptedModel(({ messages }) => {
  const last = messages.at(-1);
  if (last.role === 'assistant') return { text: last.calls[0].result.text };
  const task = last.content.match(/\w+:\d+/g)?.join(' ');
  return task ? { calls: [{ name: 'delegate', args: { task } }] } : { text: 'Fine.' };
});

/** `hold` is awaited inside the write, `before` or `after` it pays, if `holdAt` says so. */
export async function shopAgent(
  { address, ledger, approval = true, keyed, reconciles, throws, holdAt, nested },
  hold?,
) {
  const refund = tool({
    description: 'Refund an order.',
    input: z.object({ id: z.string(), amount: z.number() }),
    effect: 'write',
    approval,
    key: keyed ? ({ id }) => id : undefined,
    async run({ id, amount }, { key }) {
      if (holdAt === 'before') await hold();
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
