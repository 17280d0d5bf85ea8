// Three real `agentchart serve` processes on one database.
import { writeFileSync } from 'node:fs';
import { connect } from 'agentchart/client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { linesOf } from '../crash/shop.ts';
import { enterProject, LIBRARY, spawnAgentchart } from '../support/cli.ts';
import { freePort } from '../support/postgres.ts';
import { serverForFile } from './support.ts';

const database = await serverForFile();
const TOKEN = 'a-token-for-all-servers';

// A scripted model: it looks, then pays, then answers. A look lasts until a file has the order's name.
const AGENT = `${LIBRARY}
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
const about = { description: 'A tool.', input: { type: 'object' } };
async function look({ order }, { signal }) {
  while (!existsSync(order)) await sleep(10, undefined, { signal });
  return 'Found.';
}
const pay = (args) => appendFileSync('ledger', JSON.stringify(args) + '\\n');
export default createAgent({
  tools: { look: tool({ ...about, effect: 'read', run: look }), pay: tool({ ...about, approval: true, run: pay }) },
  model: scriptedModel(({ messages }) => {
    const name = ['look', 'pay'][messages.length - 1];
    return name ? { calls: [{ name, args: { order: messages[0].content } }] } : { text: 'Paid.' };
  }),
});`;

async function serve() {
  const port = await freePort();
  const server = spawnAgentchart('serve', '--agent', 'agent.ts', '--store', 'env:DB', '--port', `${port}`);
  await server.traced('Serving on');
  function follow(threadId) {
    const chat = connect({ url: `http://127.0.0.1:${port}`, threadId, headers: { authorization: `Bearer ${TOKEN}` } });
    onTestFinished(chat.subscribe(() => {}));
    return chat;
  }
  return { ...server, follow };
}

const allSee = (chats, state) =>
  vi.waitFor(() => expect(chats.map((chat) => chat.getSnapshot())).toMatchObject(chats.map(() => state)), 20_000);
const LOOKING = { status: 'running', messages: [{ role: 'user' }, { calls: [{ name: 'look' }] }] };

test.skipIf(!database)('servers share threads, through a restart and a kill', { timeout: 90_000 }, async () => {
  enterProject({ 'agent.ts': AGENT }, { DB: database.url, AGENTCHART_TOKEN: TOKEN });
  const servers = await Promise.all([serve(), serve(), serve()]);
  const followAll = (threadId) => servers.map(({ follow }) => follow(threadId));

  // One server runs, all see its step while it lasts, and the other two race to approve.
  const paid = followAll('paid');
  await paid[0].send('A1');
  await allSee(paid, LOOKING);
  await database.restart('immediate');
  writeFileSync('A1', '');
  await allSee(paid, { status: 'waiting', pending: [{ tool: 'pay' }] });
  await Promise.all(paid.slice(1).map((chat) => chat.approve(chat.getSnapshot().pending[0].id)));
  await allSee(paid, { status: 'done', error: undefined });
  expect(paid[0].getSnapshot().messages.at(-1).text).toBe('Paid.');

  const cancelled = followAll('cancelled');
  await cancelled[1].send('A2');
  await allSee(cancelled, LOOKING);
  await cancelled[2].cancel();
  await allSee(cancelled, { status: 'stopped', reason: 'cancelled' });

  const [first, ...others] = followAll('orphan');
  await first.send('A3');
  await allSee(others, LOOKING);
  servers[0].child.kill('SIGKILL');
  await allSee(others, { status: 'interrupted' });
  writeFileSync('A3', '');
  await others[0].resume();
  await allSee(others, { status: 'waiting', pending: [{ tool: 'pay' }] });

  expect(linesOf('ledger')).toEqual([{ order: 'A1' }]);
  for (const { child, exited } of servers.slice(1)) {
    child.kill('SIGTERM');
    expect(await exited).toMatchObject({ code: 0, stderr: expect.not.stringContaining('error') });
  }
});
