export type Order = { id: string; userId: string; item: string; total: number; deliveredDaysAgo: number | null };
export type Refund = { key: string; orderId: string; userId: string; amount: number };

/** Where refunds are recorded. It takes whatever it is given, so only the agent keeps a refund from repeating. */
export type Ledger = { read(): Promise<Refund[]>; append(refund: Refund): Promise<void> };

/** The signed-in user. */
export type Customer = { userId: string };

export const DEMO_USER = 'customer-1';
/** As policies/refunds.md says. */
const REFUND_DAYS = 30;

const ORDERS: Order[] = [
  { id: 'A1', userId: DEMO_USER, item: 'headphones', total: 79, deliveredDaysAgo: 6 },
  { id: 'A2', userId: DEMO_USER, item: 'keyboard', total: 120, deliveredDaysAgo: 45 },
  { id: 'A3', userId: DEMO_USER, item: 'desk lamp', total: 35, deliveredDaysAgo: null },
  { id: 'B1', userId: 'customer-2', item: 'camera', total: 640, deliveredDaysAgo: 3 },
];

export const ordersOf = ({ userId }: Customer): Order[] => ORDERS.filter((order) => order.userId === userId);

export const orderOf = (customer: Customer, id: string): Order | undefined =>
  ordersOf(customer).find((order) => order.id === id);

/** The same words for a stranger's order as for none, so that they do not show which ids exist. */
export const noSuchOrder = (id: string): string => `There is no order ${id} on this account.`;

/** The condition of the policy that a refund would break, if any. */
export function objectionTo(order: Order, amount: number, refunds: Refund[]): string | undefined {
  const { id, total, deliveredDaysAgo: days } = order;
  if (refunds.some(({ orderId }) => orderId === id)) return `Order ${id} has already been refunded.`;
  if (days === null) return `Order ${id} has not been delivered yet.`;
  if (days > REFUND_DAYS) return `Order ${id} was delivered ${days} days ago, and the limit is ${REFUND_DAYS}.`;
  return amount > total ? `Order ${id} cost only $${total}.` : undefined;
}

/** A ledger that ends with its process. */
export function memoryLedger(): Ledger {
  const refunds: Refund[] = [];
  return { read: async () => refunds, append: async (refund) => void refunds.push(refund) };
}
