import { expect, test } from 'vitest';
import { History } from '../../src/server/history.ts';

const said = (content, more) => ({ role: 'user', content, ...more });

test('a history that has only grown gives just its new end, and leaves the earlier one as it was', () => {
  const closed = [said('a'), said('hidden', { note: true }), said('b')];
  const first = new History(closed, [said('c')]);
  const second = new History([...closed, said('c')], [said('d')], first);
  expect(second.from(second.sharedWith(first))).toEqual([said('c'), said('d')]);
  expect(first.from(0)).toEqual([said('a'), said('b'), said('c')]);
  expect(new History([said('edited'), ...closed.slice(1)], [], second).sharedWith(second)).toBe(0);
});
