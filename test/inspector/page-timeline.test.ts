import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createAgent } from '../../src/index.ts';
import { Timeline } from '../../src/inspector/page/timeline.ts';
import { readJournal } from '../../src/thread-state.ts';
import { demos } from '../../tools/demo/demos.ts';

const { question, ...options } = demos.get('trip');
const agent = createAgent(options);
const { messages } = await agent.thread('trip').send(question);
const items = (await readJournal(agent.store, 'trip')).map((line) => ({ type: 'fact', ...line }));

test('a journal gives one row for each message, however it is cut and whatever unknown fact it holds', async () => {
  const place = fc.nat(items.length);
  await fc.assert(
    fc.asyncProperty(place, place, async (cut, stranger) => {
      const all = items.toSpliced(stranger, 0, { type: 'fact', at: 0, fact: { type: 'not.invented' } });
      const timeline = new Timeline();
      timeline.add(all.slice(0, cut));
      timeline.add(all.slice(cut));
      expect(timeline.latest.messages).toEqual(messages);
      expect(timeline.rows.filter(Boolean).map(({ position }) => position)).toEqual([...messages.keys()]);
    }),
    { seed: 5 },
  );
});

test('the states of a stored thread are inferred from its facts', () => {
  const timeline = new Timeline();
  timeline.add(items);
  const step = 'think validate execute observe';
  const states = timeline.moments.map(({ state }) => state).join(' ');
  expect(states).toBe(`start ${step} ${step} think validate finish`);
});
