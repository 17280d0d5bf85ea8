// Damages stored journals at random. For a longer search: DAMAGE_RUNS=5000 DAMAGE_SEED=2 npx vitest run damage
import { copyFileSync, readFileSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { memory } from 'agentchart';
import { sqlite } from 'agentchart/sqlite';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { shop } from './shop.ts';
import { runSql, scratchFile } from './support.ts';

const RUNS = { seed: Number(process.env.DAMAGE_SEED ?? 1), numRuns: Number(process.env.DAMAGE_RUNS ?? 40) };
const PATIENCE = { timeout: 30_000 + 100 * RUNS.numRuns };

/** A finished thread, one that waits for approval, and one whose process was killed inside a refund. */
function sampleFile() {
  const path = scratchFile();
  const dump = readFileSync(new URL('format-1.sql', import.meta.url), 'utf8');
  runSql(path, `PRAGMA synchronous = OFF; ${dump} UPDATE threads SET leased_until = 0;`);
  return path;
}
const threadIds = fc.constantFrom('finished', 'waiting', 'interrupted');

const USES = {
  read: (thread) => thread.read(),
  journal: (thread) => thread.journal(),
  resume: (thread) => thread.resume(),
  send: (thread) => thread.send('Thanks'),
  approve: (thread) => thread.approve('9f32fsgnfiw23jlb-1'),
  cancel: (thread) => thread.cancel(),
  later: (thread) => thread.later.send('Thanks'),
  fork: (thread) => thread.fork(),
};
const uses = fc.constantFrom(...Object.keys(USES));

/** Uses the thread, and expects a refusal that names it, with no refund paid. */
async function expectRefusal(store, id, use, code = 'store') {
  const paid = [];
  const thread = shop(store, (order) => void paid.push(order)).thread(id);
  const error = await USES[use](thread).then(
    (result) => result?.error,
    (thrown) => thrown,
  );
  expect(error).toMatchObject({ code, message: expect.stringContaining(`"${id}"`) });
  expect(error.message).toMatch(code === 'store' ? /is damaged.*backup/ : /Upgrade/);
  expect(paid).toEqual([]);
}

const texts = (change) => (db, thread, position, at, char) => {
  const { entry } = db.prepare('SELECT entry FROM entries WHERE thread = ? AND position = ?').get(thread, position);
  const changed = change(entry, '{"format":1,'.length + (at % (entry.length - 12)), char);
  db.prepare('UPDATE entries SET entry = ? WHERE thread = ? AND position = ?').run(changed, thread, position);
};
const rows = (sql) => (db, thread, position) => db.exec(sql(`thread = ${thread}`, position, thread));
const DAMAGES = {
  character: texts((text, at, char) => text.slice(0, at) + (char === text[at] ? '§' : char) + text.slice(at + 1)),
  gap: texts((text, at) => text.slice(0, at) + text.slice(at + 1)),
  cut: texts((text, at) => text.slice(0, at)),
  newer: texts((text) => text.replace('"format":1', '"format":2')),
  lost: rows((own, position) => `DELETE FROM entries WHERE ${own} AND position = ${position}`),
  tail: rows((own, position) => `DELETE FROM entries WHERE ${own} AND position >= ${position}`),
  order: rows(
    (own, position) => `UPDATE entries SET position = ${position ? -1 : 99} WHERE ${own} AND position = ${position}`,
  ),
  length: rows((_, position, thread) => `UPDATE threads SET length = ${position} WHERE number = ${thread}`),
  stranger: rows(
    (
      _,
      __,
      thread,
    ) => `CREATE TEMP TABLE other AS SELECT * FROM entries WHERE thread = ${(thread % 3) + 1} AND position = 1;
      UPDATE other SET thread = ${thread}; REPLACE INTO entries SELECT * FROM other`,
  ),
};

test('any damage to the rows of a thread in SQLite is refused by name, and changes nothing', PATIENCE, async () => {
  const [sample, path] = [sampleFile(), scratchFile()];
  const damages = fc.constantFrom(...Object.keys(DAMAGES));
  const place = fc.noBias(fc.nat(9999));
  const char = fc.string({ minLength: 1, maxLength: 1 });
  const property = fc.asyncProperty(
    threadIds,
    uses,
    damages,
    place,
    place,
    char,
    async (id, use, damage, row, ...how) => {
      copyFileSync(sample, path);
      {
        using db = new DatabaseSync(path);
        db.exec('PRAGMA synchronous = OFF');
        const { number, length } = db.prepare('SELECT number, length FROM threads WHERE id = ?').get(id);
        DAMAGES[damage](db, number, row % length, ...how);
      }
      const before = readFileSync(path);
      using store = sqlite(path);
      await expectRefusal(store, id, use, damage === 'newer' ? 'format' : 'store');
      const other = id === 'finished' ? 'waiting' : 'finished';
      expect((await shop(store).thread(other).read()).messages).not.toEqual([]);
      store.close();
      expect(readFileSync(path).equals(before)).toBe(true);
    },
  );
  await fc.assert(property, RUNS);
});

/** No check of shapes covers the parts that an entry may lack, and what a tool's arguments hold. */
const FREE = /\.(args\..*|seed\.owner|by|answer\.at|key|findable|request)$/;

function pathsIn(value, path = []) {
  const inner = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return [path, ...inner.flatMap(([key, part]) => pathsIn(part, [...path, key]))];
}

test('from a store with no checksum, an entry of the wrong shape is refused by name', PATIENCE, async () => {
  using source = sqlite(sampleFile());
  const kindOf = (value) => (Array.isArray(value) ? 'list' : value === null ? 'null' : typeof value);
  const values = fc.constantFrom(undefined, null, 7, 'text', true, [], [null], {});
  const property = fc.asyncProperty(threadIds, uses, fc.noBias(fc.nat(9999)), values, async (id, use, at, value) => {
    const { entries } = await source.read(id, 0);
    const paths = pathsIn(entries).filter((path) => path.length > 0 && !FREE.test(path.join('.')));
    const path = paths[at % paths.length];
    const holder = path.slice(0, -1).reduce((outer, key) => outer[key], entries);
    // A message's content is text or a list.
    fc.pre(kindOf(value) !== kindOf(holder[path.at(-1)]) && !(path.at(-1) === 'content' && value?.length === 0));
    holder[path.at(-1)] = value;
    const store = memory();
    for (const [position, entry] of entries.entries()) await store.append(id, { position, entry });
    await expectRefusal(store, id, use);
    expect((await store.read(id, 0)).entries).toEqual(entries);
  });
  await fc.assert(property, { ...RUNS, numRuns: 5 * RUNS.numRuns });
});
