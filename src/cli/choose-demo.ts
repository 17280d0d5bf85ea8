import { demos } from '../../tools/demo/demos.ts';
import { type Agent, createAgent } from '../index.ts';
import { UsageError } from './exit.ts';

export const SUPPORT_QUESTION = 'My headphones arrived broken. What is your refund policy? Please refund order A1.';

/** Any demo but `support`, whose ledger depends on the command. */
export function demoNamed(name: string): { question: string; agent: Agent } {
  const chosen = demos.get(name.toLowerCase());
  if (!chosen)
    throw new UsageError(`There is no demo "${name}". Choose from: ${[...demos.keys()].join(', ')}, support.`);
  const { question, ...options } = chosen;
  return { question, agent: createAgent(options) };
}
