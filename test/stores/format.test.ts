import { readFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { callsIn } from '../support/agents.ts';
import { runSql, scratchFile, shopAt } from './support.ts';

function formatOne(change = '') {
  const path = scratchFile();
  runSql(path, readFileSync(new URL('format-1.sql', import.meta.url), 'utf8') + change);
  return shopAt(path, { approval: true });
}

// The killed process's lease must be over, whatever this machine's clock says.
beforeEach(() => vi.useFakeTimers({ toFake: ['Date'], now: new Date('2040-01-01') }));
afterEach(() => vi.useRealTimers());

test('format 1 is listed', async () => {
  expect(await formatOne().agent.threads({ owner: 'customer-1' })).toMatchObject([
    { id: 'interrupted', status: 'interrupted' },
    { id: 'waiting', status: 'waiting' },
    { id: 'finished', status: 'done' },
  ]);
});

test('a finished thread of format 1 keeps its history and takes a new message', async () => {
  const result = await formatOne().agent.thread('finished').send('Thanks');
  expect(result.status).toBe('done');
  expect(result.messages).toMatchObject([
    { content: 'Refund A1' },
    { calls: [{ args: { id: 'A1' }, approval: { by: 'manager' }, result: { status: 'ok', text: 'Refunded A1' } }] },
    { text: 'Done. 完成' },
    { content: 'Thanks' },
    { text: 'Done. 完成' },
  ]);
});

test('a waiting thread of format 1 can be approved', async () => {
  const { agent, paid } = formatOne();
  const { pending } = await agent.thread('waiting').read();
  expect(pending).toMatchObject([{ kind: 'approval', tool: 'refund', args: { id: 'B2' } }]);
  expect(await agent.thread('waiting').approve(pending[0].id)).toMatchObject({ status: 'done' });
  expect(paid).toEqual(['B2']);
});

test('an interrupted write of format 1 is not repeated', async () => {
  const { agent, paid } = formatOne();
  const thread = agent.thread('interrupted');
  const { pending } = await thread.resume();
  expect(pending).toMatchObject([{ kind: 'unknown', tool: 'refund', args: { id: 'C3' } }]);
  expect(await thread.resolve(pending[0].id, { result: 'In the ledger' })).toMatchObject({ status: 'done' });
  expect(paid).toEqual([]);
});

test('a business key of format 1 still stops a second refund', async () => {
  const { agent, paid } = formatOne();
  const thread = agent.thread('new', { owner: 'customer-1' });
  let result = await thread.send('Refund A1');
  if (result.status === 'waiting') result = await thread.approve(result.pending[0].id);
  expect(callsIn(result)[0].result).toEqual({ status: 'duplicate', text: expect.stringContaining('Refunded A1') });
  expect(paid).toEqual([]);
});

test('an entry of a newer format is refused by name, and nothing is added', async () => {
  const { agent, store } = formatOne("UPDATE entries SET entry = json_set(entry, '$.format', 2) WHERE position = 1;");
  const before = await store.read('waiting', 0);
  const { error } = await agent.thread('waiting').send('Refund A9');
  expect(error).toEqual({ code: 'format', message: expect.stringMatching(/format 2.*reads format 1. Upgrade/) });
  expect(await store.read('waiting', 0)).toEqual(before);
});
