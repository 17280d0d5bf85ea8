import { memory } from 'agentchart';
import { sqlite } from 'agentchart/sqlite';
import { storeContract } from 'agentchart/testing';
import { describe, expect, test } from 'vitest';
import { scratchFile } from './support.ts';

describe.each([
  ['memory', memory],
  ['sqlite', () => sqlite(scratchFile())],
])('%s', (_, create) => {
  for (const { name, run } of storeContract(create)) test(name, run);
});

const changeAppend = (change) => (inner) => ({ append: (id, append) => inner.append(id, change(append)) });
const lengthOf = async (store, id) => (await store.read(id, 0))?.entries.length ?? 0;

// Each is the memory store with one mistake, and the rule that must catch it.
const BROKEN = {
  'race for a position': (inner) => ({
    async append(id, append) {
      if (append.position !== (await lengthOf(inner, id))) return 'conflict';
      while ((await inner.append(id, { ...append, position: await lengthOf(inner, id) })) === 'conflict');
      return 'stored';
    },
  }),
  'race for a key': (inner) => ({
    async append(id, { claim, ...append }) {
      if (claim && (await inner.key(claim.key))) return 'claimed';
      return inner.append(id, { ...append, settle: claim && [{ ...claim, result: '' }] });
    },
  }),
  'ids and owners': (inner) => ({ append: (id, append) => inner.append(id.toLowerCase(), append) }),
  'comes back exactly': changeAppend((append) => ({
    ...append,
    entry: JSON.parse(JSON.stringify(append.entry), (_, value) => value?.toWellFormed?.() ?? value),
  })),
  'takes the lease': (inner) => ({ renew: (id, _, ms) => inner.renew(id, 'second', ms) }),
  'a guest leaves': changeAppend((append) => ({
    ...append,
    driver: append.driver ?? { holder: '', leaseMs: 0, status: 'running', owner: null },
  })),
  'even an empty one': changeAppend((append) => ({
    ...append,
    settle: append.settle?.map((record) => ({ ...record, result: record.result || undefined })),
  })),
  'filtered and then limited': (inner) => ({
    list: async ({ limit, ...filter }) => (await inner.list(filter)).toReversed().slice(0, limit),
  }),
  'a deleted thread': () => ({ delete: async () => {} }),
};

test.each(Object.entries(BROKEN))('the contract catches a store that breaks "%s"', async (rule, mistake) => {
  const checks = storeContract(() => {
    const inner = memory();
    return { ...inner, ...mistake(inner) };
  });
  await expect(checks.find(({ name }) => name.includes(rule)).run()).rejects.toMatchObject({ code: 'ERR_ASSERTION' });
});
