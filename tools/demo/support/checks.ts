import { atMost, never, onlyWithApproval } from '../../../src/index.ts';
import type { CheckOptions } from '../../../src/testing/index.ts';
import { lookUpFirst } from './agent.ts';
import { type Customer, DEMO_USER, type Ledger, orderOf } from './shop.ts';

/** The policy reads the ledger, so a check gives it one that stays the same. */
export const emptyLedger: Ledger = {
  read: async () => [],
  append: () => Promise.reject(new Error('A check makes no refund.')),
};

const strangersRefund = ({ tool, args }: { tool: string; args: { orderId?: unknown } }, customer: Customer): boolean =>
  tool === 'refund' && !orderOf(customer, String(args.orderId));

/** What `agentchart check --agent demo:support` explores. A1 is the first customer's order, and B1 the second's. */
export const checks = {
  calls: {
    search_policies: [{ query: 'refund policy' }],
    list_orders: [{}],
    get_order: [{ orderId: 'A1' }, { orderId: 'B1' }],
    refund: [
      { orderId: 'A1', amount: 5 },
      { orderId: 'A1', amount: 79 },
      { orderId: 'B1', amount: 640 },
    ],
  },
  contexts: [{ userId: DEMO_USER }, { userId: 'customer-2' }],
  invariants: [
    onlyWithApproval('refund'),
    lookUpFirst,
    atMost(1, 'refund', { same: 'orderId' }),
    never(strangersRefund),
  ],
} satisfies CheckOptions<Customer>;
