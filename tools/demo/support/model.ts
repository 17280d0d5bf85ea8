import type { Call, Message } from '../../../machines/messages.ts';
import type { Model, Reply } from '../../../src/model.ts';
import { scriptedModel } from '../../../src/testing/scripted-model.ts';
import type { Found } from '../../retrieval/index.ts';
import type { Order, Refund } from './shop.ts';

const HELP =
  'I am a script. Ask about the refund, shipping or warranty policy, or your orders, or say "Refund order A1".';

const orderIdIn = (text: string): string | undefined => text.match(/\b[a-z]\d+\b/i)?.[0].toUpperCase();
const textOf = (message: Message): string =>
  message.role === 'user' && typeof message.content === 'string' ? message.content : '';
const isFromUser = (message: Message): boolean => message.role === 'user' && !message.note;

function describe({ id, item, total, deliveredDaysAgo: days }: Order): string {
  return `Order ${id}: ${item}, $${total}, ${days === null ? 'on its way' : `delivered ${days} days ago`}.`;
}

function quote({ passages: [best] }: Found): string {
  if (!best) return 'Our policies do not say.';
  return `${best.text.replaceAll('\n', ' ')} [${best.file}:${[...new Set(best.lines)].join('-')}]`;
}

/** One call's result, in words for the customer. */
function report({ name, result: { status, text } }: Call): string {
  if (status === 'unknown') return 'I cannot tell yet whether the refund was made.';
  if (status !== 'ok') return name === 'refund' ? `I made no refund. ${text.replace(/^Not run: /, 'Why: ')}` : text;
  // A person who resolves an unknown outcome may give any text as its result.
  if (name === 'refund' && !text.includes('"amount"')) return `The refund was made: ${text}`;
  const value = JSON.parse(text);
  if (name === 'search_policies') return quote(value);
  if (name === 'get_order') return describe(value);
  if (name === 'list_orders') return value.orders.map(describe).join('\n') || 'This account has no orders.';
  const { amount, orderId }: Refund = value;
  return `I have refunded $${amount} for order ${orderId}.`;
}

function reply(messages: readonly Message[]): Reply {
  const turn = messages.findLastIndex(isFromUser);
  const said = messages.filter(isFromUser).map(textOf);
  const question = said.at(-1) ?? '';
  const made = messages.slice(turn).flatMap((message) => (message.role === 'assistant' ? message.calls : []));

  const aboutPolicy = question
    .split(/(?<=[.?!])\s/)
    .find((part) => /polic(y|ies)|conditions|shipping|warranty/i.test(part));
  // Every file is a policy, so that word would find them all.
  const query = aboutPolicy?.replace(/polic(y|ies)/gi, '').slice(0, 200);
  const wantsRefund =
    /\brefund\b(?! (policy|conditions))|money back/i.test(question) && !/\b(no|not|don.t)\b.*refund/i.test(question);
  // "Refund it" is about the order that was named last.
  const orderId = wantsRefund ? said.map(orderIdIn).findLast(Boolean) : orderIdIn(question);

  if (made.length === 0) {
    const calls = [
      ...(aboutPolicy ? [{ name: 'search_policies', args: { query: query?.match(/\w/) ? query : 'refund' } }] : []),
      ...(orderId ? [{ name: 'get_order', args: { orderId } }] : []),
      ...(!orderId && (wantsRefund || /order/i.test(question)) ? [{ name: 'list_orders', args: {} }] : []),
    ];
    return calls.length > 0 ? { calls } : { text: HELP };
  }

  const last = made.at(-1);
  if (wantsRefund && last?.name === 'get_order' && last.result.status === 'ok') {
    const order: Order = JSON.parse(last.result.text);
    const amount = Number(question.match(/\$(\d[\d,]*(\.\d+)?)/)?.[1]?.replaceAll(',', '') ?? order.total);
    return { calls: [{ name: 'refund', args: { orderId: order.id, amount } }] };
  }
  const followUp = wantsRefund && !orderId ? ['Say which one, as in "Refund order A1".'] : [];
  return { text: [...made.map(report), ...followUp].join('\n') };
}

/** A scripted model. It picks its calls by keywords, and builds its answers from their results. */
export const supportModel: Model = scriptedModel(({ messages }) => reply(messages));
