import { join } from 'node:path';
import { z } from 'zod';
import { type AgentOptions, enforce, onlyAfter, type Policy, ToolError, tool } from '../../../src/index.ts';
import { retrieval } from '../../retrieval/index.ts';
import { supportModel } from './model.ts';
import { type Customer, type Ledger, noSuchOrder, objectionTo, orderOf, ordersOf } from './shop.ts';

type SignedIn = { context: Customer };

const policies = retrieval(join(import.meta.dirname, 'policies'), {
  description: "They are the shop's policies on refunds, shipping and warranty, in English.",
});

const orderId = z.string().describe('Such as A1');
const refundInput = z.object({ orderId, amount: z.number().positive().multipleOf(0.01).describe('In dollars') });

// No tool takes a user's id from the model: whose orders it sees comes from the context alone.
const toolsOf = (ledger: Ledger) => ({
  search_policies: policies.tools.search_documents,
  list_orders: tool({
    description: "The signed-in user's orders. Fixed demo data.",
    input: z.object({}),
    effect: 'read',
    run: (_args, { context }: SignedIn) => ({ orders: ordersOf(context) }),
  }),
  get_order: tool({
    description: "One of the signed-in user's orders. Fixed demo data.",
    input: z.object({ orderId }),
    effect: 'read',
    run({ orderId }, { context }: SignedIn) {
      const order = orderOf(context, orderId);
      if (!order) throw new ToolError(noSuchOrder(orderId));
      return order;
    },
  }),
  refund: tool<typeof refundInput, Customer>({
    description: 'Refunds an order, once a member of staff has approved.',
    input: refundInput,
    approval: true,
    key: ({ orderId }) => `refund:${orderId}`,
    async run(args, { key, context }) {
      const refund = { key, ...args, userId: context.userId };
      await ledger.append(refund);
      return refund;
    },
    reconcile: async (_args, { key }) => (await ledger.read()).find((refund) => refund.key === key),
  }),
});

/** The instructions ask for this too, but only a policy holds every model to it. */
export const lookUpFirst = onlyAfter<Customer>('refund', 'get_order', { same: 'orderId' });

/** Refuses a refund that breaks the conditions before anyone is asked, and again when an approved one starts. */
function policyOf(ledger: Ledger): Policy<Customer> {
  const keepOrder = enforce(lookUpFirst);
  return async (call) => {
    const { tool: name, args, context } = call;
    if (name !== 'refund') return 'allow';
    const { orderId, amount } = refundInput.parse(args);
    const order = orderOf(context, orderId);
    const objection = order ? objectionTo(order, amount, await ledger.read()) : noSuchOrder(orderId);
    return objection ? { deny: objection } : keepOrder(call);
  };
}

/** The options of a support agent with a scripted model. A thread's owner is its signed-in user. */
export function supportOptions(ledger: Ledger): AgentOptions<Customer, undefined> {
  return {
    model: supportModel,
    instructions:
      "You are a shop's support agent. Look up the order and the refund policy before you propose a refund. " +
      'Answer questions on policy from search_policies alone, and cite the file. ' +
      'Say that a refund was made only when the refund tool has succeeded.',
    tools: toolsOf(ledger),
    policy: policyOf(ledger),
    context: ({ owner }) => ({ userId: owner }),
  };
}
