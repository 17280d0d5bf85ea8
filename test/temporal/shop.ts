// The agent of the worker processes. Its model is scripted: look up, refund with approval, notify, answer.
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { createAgent, tool } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing/scripted-model.ts';

const TOOLS = ['lookup', 'refund', 'notify'];

/** The ledger gets a line for each write that is entered. No business key hides a repeat. */
export function shopAgent({ store, ledger, workMs = 0 } = {}) {
  const input = z.object({ id: z.string() });
  const write =
    (name) =>
    async ({ id }) => {
      await sleep(workMs / 2);
      appendFileSync(ledger, `${name} ${id}\n`);
      await sleep(workMs / 2);
      return 'Done.';
    };
  const model = scriptedModel(async ({ messages }) => {
    await sleep(workMs);
    const name = TOOLS[messages.length - 1];
    return name ? { calls: [{ name, args: { id: messages[0].content } }] } : { text: 'Refunded.' };
  });
  // These two orders stand for a tool that crashes its process, and for a slow one that shares the process.
  function lookUp({ id }) {
    if (id === 'fatal') {
      appendFileSync(ledger, 'crash\n');
      process.kill(process.pid, 'SIGKILL');
    }
    return sleep(id === 'slow' ? 8000 : workMs, 'Shipped.');
  }
  const tools = {
    lookup: tool({ description: 'Look up.', input, effect: 'read', run: lookUp }),
    refund: tool({ description: 'Refund.', input, approval: true, run: write('refund') }),
    notify: tool({ description: 'Notify.', input, effect: 'write', run: write('notify') }),
  };
  return createAgent({ model, tools, store });
}
