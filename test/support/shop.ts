import { z } from 'zod';
import { anyTool, call, calling, DONE, scripted } from './agents.ts';

export const REFUND = call('refund', { id: 'A1', amount: 5 });

/** A scripted model that asks for these calls after each of the user's messages, and then answers. */
export const askingFor =
  (...calls) =>
  ({ messages }) =>
    messages.at(-1).role === 'user' ? calling(...calls) : DONE;

/** An agent with a refund that needs approval, and the ledger that it pays into. */
export function shop({ refund, script = askingFor(REFUND), tools, ledger = [], ...options } = {}) {
  const pay = (args, { context }) => ledger.push(context === undefined ? args : { ...args, context }) && 'Paid.';
  const input = z.object({ id: z.string(), amount: z.number().positive() });
  const all = { refund: anyTool(pay, { input, approval: true, ...refund }), ...tools };
  return { ...scripted(script, { tools: all, ...options }), ledger };
}

export const firstId = ({ pending }) => pending[0].id;
