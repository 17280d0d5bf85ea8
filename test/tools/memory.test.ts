import { readFileSync, statSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { userMemory } from '../../tools/memory.ts';
import { callTool, useFiles } from './knowledge.ts';

const TEA = { topic: 'drink', text: 'Likes oolong.' };

test('a preference outlives its thread, for its owner alone', async () => {
  useFiles();
  await callTool(userMemory('m.db'), 'remember', { topic: 'Drink', text: 'Likes coffee.' }, 'u1');
  await callTool(userMemory('m.db'), 'remember', TEA, 'u1');
  const memory = userMemory('m.db');
  expect((await callTool(memory, 'list_memories', {}, 'U1')).text).toBe('{"memories":[]}');
  expect((await callTool(memory, 'forget', { topic: 'drink' }, 'u2')).status).toBe('error');
  expect(JSON.parse((await callTool(memory, 'list_memories', {}, 'u1')).text)).toEqual({ memories: [TEA] });
  expect(statSync('m.db').mode & 0o077).toBe(0);
});

test('a thread with no owner has no memory', async () => {
  useFiles();
  const refused = { status: 'error', text: expect.stringContaining('no owner') };
  expect(await callTool(userMemory('m.db'), 'remember', TEA)).toMatchObject(refused);
  expect(await callTool(userMemory('m.db'), 'list_memories')).toMatchObject(refused);
});

test('the model and the app can delete, and the text leaves the file', async () => {
  useFiles();
  const memory = userMemory('m.db');
  for (const topic of 'abc') await callTool(memory, 'remember', { ...TEA, topic }, 'u1');
  await callTool(memory, 'remember', { topic: 'a', text: 'Theirs.' }, 'u2');
  await callTool(memory, 'forget', { topic: 'a' }, 'u1');
  expect([memory.forget('u1', 'b'), memory.forget('u1', 'b'), memory.clear('u1')]).toEqual([true, false, 1]);
  expect(memory.list('u2')).toHaveLength(1);
  expect(readFileSync('m.db', 'latin1')).not.toContain('oolong');
});

test('a call that is run again does not bring back what was deleted since', () => {
  useFiles();
  const call = { owner: 'u1', threadId: 't', key: 'k' };
  userMemory('m.db').tools.remember.run(TEA, call);
  const restarted = userMemory('m.db');
  expect(restarted.clear('u1')).toBe(1);
  restarted.tools.remember.run(TEA, call);
  expect(restarted.list('u1')).toEqual([]);
});

test('a full memory refuses a new topic, but not a change', async () => {
  useFiles();
  const memory = userMemory('m.db');
  for (let n = 0; n < 50; n++) memory.tools.remember.run({ topic: `${n}`, text: 'x' }, { owner: 'u1', key: n });
  expect((await callTool(memory, 'remember', TEA, 'u1')).text).toContain('at most 50');
  expect((await callTool(memory, 'remember', { ...TEA, topic: '7' }, 'u1')).status).toBe('ok');
  expect((await callTool(memory, 'remember', { topic: '7', text: 'x'.repeat(301) }, 'u1')).status).toBe('invalid');
  expect(memory.list('u1')).toHaveLength(50);
});

test('a file that holds anything else is refused', () => {
  useFiles({ 'notes.txt': 'Some notes.' });
  using db = new DatabaseSync('other.db');
  db.exec('CREATE TABLE t (a)');
  expect(() => userMemory('other.db')).toThrow(/other.db: it holds other data/);
  expect(() => userMemory('notes.txt')).toThrow(/notes.txt: file is not a database/);
});
