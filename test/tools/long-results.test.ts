import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { image, memory } from 'agentchart';
import { longResults } from 'agentchart/long-results';
import { expect, test } from 'vitest';
import { anyTool, call, calling, callsIn, DONE, scripted } from '../support/agents.ts';
import { folders } from './workspace-support.ts';

const LONG = Array.from({ length: 6000 }, (_, at) => `line ${at} 😀`).join('\n');
const refIn = ({ text }) => text.match(/ref "(\w+)"/)[1];

/** Each call is made by a new agent, as after a crash. */
function caller(folder, make, options?) {
  const store = memory();
  return async (name, args = {}, threadId = 't') => {
    const { tools, wrap } = longResults(folder, options);
    const all = { ...tools, make: wrap(anyTool(make, { effect: 'write' })) };
    const script = ({ messages }) => (messages.at(-1).role === 'user' ? calling(call(name, args)) : DONE);
    const made = callsIn(await scripted(script, { tools: all, store }).agent.thread(threadId).send('Go')).at(-1);
    return { ...made.result, ref: made.ref };
  };
}

test('a long result can be searched and read whole, by its own thread only', async () => {
  const use = caller(folders().root, () => LONG);
  const preview = await use('make');
  const ref = refIn(preview);
  expect(preview.text).not.toContain('line 3000 ');
  expect((await use('read_result', { ref, pattern: 'LINE 3000 ' })).text).toBe(
    `offset ${LONG.indexOf('line 3000 ')}: line 3000 😀`,
  );
  let whole = '';
  while (whole.length < LONG.length) {
    const length = LONG.indexOf('😀', whole.length + 20_000) + 1 - whole.length;
    const { text } = await use('read_result', { ref, offset: whole.length, length: length > 0 ? length : 30_000 });
    whole += text.slice(0, text.lastIndexOf('\n['));
  }
  expect(whole).toBe(LONG);
  expect((await use('read_result', { ref }, 'other')).status).toBe('error');
});

test('every match in one long line of JSON is found, and images stay', async () => {
  const rows = Array.from({ length: 5000 }, (_, id) => ({ id }));
  const use = caller(folders().root, () => [rows, image('AA==', 'image/png')]);
  const preview = await use('make');
  expect(preview.images).toHaveLength(1);
  const { text } = await use('read_result', { ref: refIn(preview), pattern: ':[23]000}' });
  expect(text).toMatch(/^offset \d+: .*:2000}.*\noffset \d+: .*:3000}.*$/);
});

test("a short result is left alone, and is served by its call's ref", async () => {
  const { root } = folders();
  const use = caller(root, () => ({ a: 1 }));
  const { text, ref } = await use('make');
  expect([text, readdirSync(root)]).toEqual(['{"a":1}', []]);
  expect((await use('read_result', { ref })).text).toMatch(/^{"a":1}\n/);
  expect((await use('read_result', { ref }, 'other')).status).toBe('error');
});

test('a full folder loses its oldest results and nothing else', async () => {
  const { root } = folders({ 'notes.txt': '' });
  const use = caller(root, ({ n }) => `${n}`.repeat(50_000), { maxBytes: 200_000 });
  const refs = [];
  for (let n = 0; n < 8; n++) refs.push(refIn(await use('make', { n })));
  const sizes = readdirSync(root).map((name) => statSync(join(root, name)).size);
  expect(sizes.sort()).toEqual([0, 50_000, 50_000, 50_000]);
  expect((await use('read_result', { ref: refs[0] })).text).toContain('no longer kept');
  expect((await use('read_result', { ref: refs[7] })).text).toMatch(/^777/);
});

test('a result that cannot be kept is still a success', async () => {
  const file = join(folders().root, 'file');
  writeFileSync(file, '');
  expect(await caller(file, () => LONG)('make')).toMatchObject({
    status: 'ok',
    text: expect.stringContaining('Shortened'),
  });
});

test('a repeated long result is no progress', async () => {
  const make = longResults(folders().root).wrap(anyTool(() => LONG, { effect: 'read' }));
  const result = await scripted(() => calling(call('make')), { tools: { make } }).agent.run('Go');
  expect(result.reason).toBe('noProgress');
});
