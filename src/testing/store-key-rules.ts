import type { KeyRecord } from '../store.ts';
import { AWKWARD, add, entriesOf, entry, equal, NAMES, oneWinner, type Rules, race } from './store-samples.ts';

const record = (ref: string, changes?: Partial<KeyRecord>): KeyRecord => ({
  key: 'k',
  ref,
  threadId: `thread of ${ref}`,
  scope: '',
  args: { ref },
  ...changes,
});

export const KEY_RULES: Rules = {
  async 'a key is claimed once, across threads, and a refused claim stores nothing'(store) {
    equal(await store.key('k'), undefined);
    equal(await add(store, 't', 0, { claim: record('a') }), 'stored');
    const settle = [record('b', { key: 'other', result: 'paid' })];
    equal(await add(store, 'u', 0, { claim: record('b'), settle }), 'claimed');
    equal(await add(store, 't', 1, { claim: record('a') }), 'claimed');
    equal([await store.key('k'), await store.key('other')], [record('a'), undefined]);
    equal([await entriesOf(store, 't'), await entriesOf(store, 'u')], [[entry('0')], undefined]);
  },

  async 'a conflict comes before a claim, and touches no key'(store) {
    await add(store, 't', 0, { claim: record('a') });
    equal(await add(store, 't', 0, { claim: record('b') }), 'conflict');
    equal(await add(store, 't', 0, { claim: record('b', { key: 'other' }), settle: [record('a')] }), 'conflict');
    equal([await store.key('k'), await store.key('other')], [record('a'), undefined]);
  },

  async 'of threads that race for a key, one wins'(store) {
    const outcomes = await race((racer) => add(store, `${racer}`, 0, { claim: record(`${racer}`) }));
    equal(outcomes.toSorted(), oneWinner('claimed'));
    equal(await store.key('k'), record(`${outcomes.indexOf('stored')}`));
    equal((await store.list({})).length, 1);
  },

  async 'only the call that holds a key can free it'(store) {
    await add(store, 't', 0, { claim: record('a') });
    await add(store, 't', 1, { settle: [record('b')] });
    equal(await store.key('k'), record('a'));
    await add(store, 't', 2, { settle: [record('a')] });
    equal(await store.key('k'), undefined);
  },

  async 'the first result stays for good, even an empty one'(store) {
    await add(store, 't', 0, { claim: record('a') });
    await add(store, 'u', 0, { settle: [record('b', { result: '' })], driver: undefined });
    await add(store, 't', 1, { settle: [record('a', { result: 'later' }), record('a')] });
    equal(await add(store, 't', 2, { settle: [record('a')], claim: record('c') }), 'claimed');
    equal(await store.key('k'), record('a', { result: '' }));
  },

  async 'settling comes before the claim of the same append'(store) {
    await add(store, 't', 0, { claim: record('a') });
    equal(await add(store, 't', 1, { settle: [record('a')], claim: record('b') }), 'stored');
    equal(await store.key('k'), record('b'));
    const settle = [record('b'), record('a', { result: 'late' })];
    equal(await add(store, 't', 2, { settle, claim: record('c') }), 'claimed');
    equal(await store.key('k'), record('b'));
    await add(store, 't', 2, { settle });
    equal(await store.key('k'), record('a', { result: 'late' }));
  },

  async 'keys outlive their thread'(store) {
    const paid = record('a', { key: 'paid', threadId: 't', result: 'paid' });
    const open = record('b', { threadId: 't' });
    await add(store, 't', 0, { settle: [paid], claim: open });
    await store.delete('t');
    equal([await store.key('paid'), await store.key('k')], [paid, open]);
  },

  async 'keys are compared exactly, and their records hold any text'(store) {
    const keys = [...NAMES, AWKWARD, '\ud800', '\ud801'].map((name) => JSON.stringify(['refund', name]));
    const records = keys.map((key) => record('a', { key, args: { [AWKWARD]: AWKWARD } }));
    for (const [position, claim] of records.entries()) equal(await add(store, 't', position, { claim }), 'stored');
    const settle = records.map((claimed) => ({ ...claimed, result: AWKWARD }));
    await add(store, 'u', 0, { settle });
    for (const settled of settle) equal(await store.key(settled.key), settled);
  },

  async 'a key is not tied to the objects that were given or read'(store) {
    const claim = record('a');
    await add(store, 't', 0, { claim });
    claim.args.ref = 'changed by the tool';
    Object.assign((await store.key('k')) ?? {}, { result: 'changed by a reader' });
    equal(await store.key('k'), record('a'));
  },
};
