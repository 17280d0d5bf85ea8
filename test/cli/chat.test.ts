import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { inTerminal, tmux } from './terminal-session.ts';

test.skipIf(!tmux)('a terminal asks before a refund: Ctrl-C cancels, n denies, y approves, Ctrl-D leaves', async () => {
  const type = inTerminal('chat --agent demo:support --quiet');
  await type([], /\n>$/);
  await type(['Refund A1', 'Enter'], /"orderId": "A1",\n {2}"amount": 79\n}\nApprove\?.*$/);
  await type(['C-c'], /cancelled\.\n>$/);
  await type(['Refund $5 of A1', 'Enter'], /"amount": 5\n}\nApprove\?.*$/);
  await type(['n too little', 'Enter'], /Reason: too little\n>$/);
  await type(['Refund $6 of A1', 'Enter'], /"amount": 6\n}\nApprove\?.*$/);
  await type(['Enter'], /Approve\?.*\nApprove\?.*$/);
  await type(['y', 'Enter'], /refunded \$6 for order A1\.\n>$/);
  await type(['C-d'], /exit 0$/);
  expect(JSON.parse(readFileSync('demo-refunds.jsonl', 'utf8'))).toMatchObject({ amount: 6 });
});

test.skipIf(!tmux)('--step takes turns with the approval prompt, and q cancels a held refund', async () => {
  const type = inTerminal('demo support --step --break refund');
  await type([], /paused in think$/);
  await type(['s'], /validate\n(.*\n)*\s+paused .*$/);
  await type(['c'], /Approve\?.*$/);
  await type(['y', 'Enter'], /paused before refund \{"orderId":"A1","amount":79\}$/);
  await type(['q'], /cancelled\.\nexit 130$/);
  expect(existsSync('demo-refunds.jsonl')).toBe(false);
});
