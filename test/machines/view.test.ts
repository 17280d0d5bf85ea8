// What compaction plans, and what the model is then sent.
import { expect, test } from 'vitest';
import { BLANK_CONTEXT } from '../../machines/actions.ts';
import { isNearlyFull, planOf } from '../../machines/compaction.ts';
import { apply } from '../../machines/facts.ts';
import { NO_USAGE } from '../../machines/thread.ts';
import { clip, tokensIn, tokensOf } from '../../machines/tokens.ts';
import { viewOf } from '../../machines/view.ts';

const IMAGE = { type: 'image', url: 'data:image/png;base64,' };
const text = (tokens) => 'x'.repeat(3 * tokens);
const user = (content, more) => ({ role: 'user', content, ...more });
const reply = (...calls) => ({ role: 'assistant', text: '', calls });
const read = (result, args = {}) => ({ id: 'c', ref: 'r', name: 'a', args, result: { status: 'ok', ...result } });
const write = (n, status = 'ok') => ({ ...read({ status, text: '' }, { n }), name: 'pay', wrote: true });
const compaction = (messages, more) => ({ summarised: 0, trimmed: 0, length: messages.length, summary: 'S', ...more });
const view = (messages, more) => viewOf({ messages, compaction: compaction(messages, more) });
const summarised = (messages, room) => view(messages, { summarised: messages.length, trimmed: messages.length, room });
const writesIn = (messages, room) => summarised(messages, room).at(-1).content.split('\n\n')[1]?.split('\n').slice(1);

test.each([
  [user([{ type: 'text', text: text(5) }, IMAGE]), 1520],
  [{ ...reply(), text: text(5), reasoning: text(2) }, 22],
  [{ ...reply(), text: text(5) }, 20],
  [reply(read({ text: text(5), images: [IMAGE] })), 1551],
])('a message is weighed with all its parts: %#', (message, tokens) => {
  expect(tokensOf([message])).toBe(tokens);
});

test('a text is clipped only if that saves room, and to its tokens in any script', () => {
  expect([clip(text(11), 10), clip(text(12), 10)]).toEqual([text(11), `${text(10)}…`]);
  expect(tokensIn(clip('字'.repeat(100), 10, ''))).toBeLessThanOrEqual(10);
});

test('a dropped result keeps more of an unknown outcome, and tells of a dropped image', () => {
  const calls = [{ text: text(99) }, { text: text(99), status: 'unknown' }, { text: 'a', images: [IMAGE] }];
  const more = [{ text: text(99), images: [IMAGE] }, { text: 'a' }];
  const [{ calls: kept }] = view([reply(...[...calls, ...more].map((result) => read(result)))], { trimmed: 1 });
  const notice = "… [Left out to save room. The call's ref is r.]";
  const texts = [text(20) + notice, text(40) + notice, `a${notice}`, text(20) + notice, 'a'];
  expect(kept.map(({ result }) => result.text)).toEqual(texts);
});

test('a recent reply is whole if it fits a quarter of the room, and else shares that among its parts', () => {
  const message = reply(read({ text: '' }, { long: text(400) }), read({ text: '' }));
  expect(view([message], { room: 4 * tokensOf([message]) })[0]).toBe(message);
  const [{ calls }] = view([message], { room: 400 });
  expect(calls.map(({ args }) => args)).toEqual([{ shortened: `${`{"long":"${text(25)}`.slice(0, 75)}…` }, {}]);
});

test.each([
  [0, 'ae'],
  [4 * 63, 'ade'],
  [4 * 64, 'acde'],
])("a room of %i keeps the user's first and last words, and the newest that fit", (room, kept) => {
  const messages = [...'abcde'].flatMap((letter) => [user(letter), user('A note', { note: true })]);
  const sent = summarised(messages, room);
  expect(sent.slice(0, -1)).toEqual([...kept].map((letter) => user(letter)));
  expect(sent.at(-1)).toEqual(user(expect.stringMatching(/:\nS$/), { note: true }));
});

test('a summary lists the newest writes, unknown ones for longer, and counts the rest', () => {
  const writes = [write(1, 'unknown'), write(2, 'unknown'), write(3), write(4), write(5), write(6)];
  const messages = [user('Go'), reply(read({ text: '' }), ...writes)];
  expect(writesIn(messages, 70)).toEqual([
    '2 earlier calls of pay: ok',
    '1 earlier calls of pay: unknown',
    'pay {"n":2}: unknown',
    'pay {"n":5}: ok',
    'pay {"n":6}: ok',
  ]);
  expect(writesIn(messages, 50).at(-2)).toBe('pay {"n":2}: unknown');
});

const steps = (count, tokens) => Array.from({ length: count }, () => reply(read({ text: text(tokens - 46) })));
const contextOf = (messages, window, more) => ({
  ...BLANK_CONTEXT,
  messages,
  settings: { ...BLANK_CONTEXT.settings, windows: [window] },
  ...more,
});

test('a plan keeps the results that fill a quarter of the room, and never brings one back', () => {
  const messages = steps(10, 1000);
  expect(planOf(contextOf(messages), 12_000)).toMatchObject({ summarised: 0, trimmed: 7, summary: '' });
  const longer = [...messages, ...steps(1, 20_000)];
  const earlier = { compaction: compaction(messages, { trimmed: 10, room: 12_000 }) };
  expect(planOf(contextOf(longer, null, earlier), 12_000).trimmed).toBe(10);
  expect(planOf(contextOf(messages, null, earlier), 40_000)).toBeUndefined();
});

test("no summary is asked for the user's words alone, or for very little", () => {
  const long = user(text(9000));
  expect(planOf(contextOf([long, user('Go')]), 10_000)).toBeUndefined();
  expect(planOf(contextOf([...steps(1, 1000), long]), 10_000)).toMatchObject({ summarised: 0, trimmed: 1 });
});

test('the window is nearly full past four fifths, and only between steps', () => {
  const messages = steps(8, 1000);
  const open = { step: { reply: null, calls: [] } };
  const contexts = [contextOf(messages, 10_000), contextOf(messages, 9999), contextOf(messages, 9999, open)];
  expect(contexts.map(isNearlyFull)).toEqual([false, true, false]);
});

test('a late result shows in a compacted view, and a compaction lets the model read again', () => {
  const messages = [reply(write(1, 'unknown'))];
  const compacted = compaction(messages, { summarised: 1, trimmed: 1, room: 1000 });
  const facts = [{ type: 'history.compacted', compaction: compacted, usage: NO_USAGE }];
  const thread = apply(contextOf(messages), facts);
  expect(thread.progress).toEqual({ from: 1, stale: 0, failing: 0 });
  expect(viewOf(thread)[0].content).toMatch(/unknown$/);
  const late = apply(thread, [{ type: 'call.settled', ref: 'r', result: { status: 'ok', text: '' } }]);
  expect(viewOf(late)).toEqual([user(expect.stringMatching(/Do not repeat them:\npay {"n":1}: ok$/), { note: true })]);
});
