import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { MAIN, useProject } from '../support/cli.ts';
import { needProgram } from '../support/programs.ts';

const tmux = needProgram('tmux');

test.skipIf(!tmux)('a terminal asks before a refund: Ctrl-C cancels, n denies, y approves, Ctrl-D leaves', async () => {
  const folder = useProject();
  const terminal = (...args) => execFileSync(tmux, ['-u', '-S', `${folder}/tmux`, ...args], { encoding: 'utf8' });
  const screen = () => terminal('capture-pane', '-p', '-J', '-S', '-').trimEnd();
  const type = async (keys, shown) => {
    if (keys.length > 0) terminal('send-keys', ...keys);
    await expect.poll(screen, { timeout: 20_000 }).toMatch(shown);
  };
  const script = '"$0" "$1" chat --agent demo:support --quiet; echo "exit $?"; read x';
  terminal('-f', '/dev/null', 'new-session', '-d', 'sh', '-c', script, process.execPath, MAIN);
  onTestFinished(() => void terminal('kill-server'));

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
