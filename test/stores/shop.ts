// Imports by path, since plain Node processes load it too.
import { z } from 'zod';
import { createAgent, tool } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing/index.ts';

/** An agent on a scripted model. It asks for a refund of each order that the user names, one a step. */
export function shop(store, pay, { approval = true } = {}) {
  const model = scriptedModel(({ messages }) => {
    const asked = messages.findLastIndex(({ role, note }) => role === 'user' && !note);
    const id = messages[asked].content.match(/[A-Z]\d+/g)?.[messages.length - asked - 1];
    return id ? { calls: [{ name: 'refund', args: { id } }] } : { text: 'Done. 完成' };
  });
  const refund = tool({
    description: 'Refunds an order.',
    input: z.object({ id: z.string() }),
    approval,
    key: ({ id }) => `refund:${id}`,
    run: async ({ id }) => (await pay(id)) ?? `Refunded ${id}`,
  });
  return createAgent({ model, tools: { refund }, store });
}
