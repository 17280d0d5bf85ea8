import { createAgent } from 'agentchart';
import { createHandler } from 'agentchart/server';
import { paced } from '../../../tools/demo/paced.ts';
import { supportOptions } from '../../../tools/demo/support/agent.ts';
import { supportModel } from '../../../tools/demo/support/model.ts';
import { DEMO_USER, memoryLedger } from '../../../tools/demo/support/shop.ts';

export const ledger = memoryLedger();

// For a real model, use `model: openai('gpt-5')`. To keep threads over a restart, add `store: sqlite('chat.db')`.
export const agent = createAgent({ ...supportOptions(ledger), model: paced(supportModel, 50) });

export const handler = createHandler(agent, {
  basePath: '/api',
  // A demo: everyone is the same customer, and approves their own refunds. A real app checks a session in both.
  authenticate: () => ({ owner: DEMO_USER }),
  mayApprove: () => true,
});
