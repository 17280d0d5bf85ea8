import { memory } from 'agentchart';
import { expect, test, vi } from 'vitest';
import { Journal } from '../../src/journal.ts';

test('polls do not pile up while the store is slow, and each still gets a read that starts after it', async () => {
  const { promise: answer, resolve } = Promise.withResolvers();
  const read = vi.fn(() => answer);
  const journal = new Journal({ ...memory(), read }, 't', 1, {});
  const first = journal.poll();
  await vi.waitFor(() => expect(read).toHaveBeenCalledOnce(), { interval: 1 });
  const later = Array.from({ length: 20 }, () => journal.poll());
  resolve({ entries: [], leased: true });
  await Promise.all([first, ...later]);
  expect(read).toHaveBeenCalledTimes(2);
});
