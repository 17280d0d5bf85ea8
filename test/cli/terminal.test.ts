import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { excerpt, printable } from '../../src/cli/terminal.ts';

const nasty = fc.constantFrom('\x1b', '\r', '\n', '\x9b', '\x7f', '\u202e', '\u2066', '\\', '"');
const texts = fc.string({ unit: fc.oneof(nasty, fc.string({ unit: 'binary', maxLength: 1 })) });

test('no text leaves a control character, and JSON keeps its meaning', async () => {
  const property = fc.property(texts, (text) => {
    expect(printable(text).replace(/[\n\t]/g, '')).not.toMatch(/[\p{Cc}\u202e\u2066]/u);
    expect(excerpt(text, 5)).not.toMatch(/[\p{Cc}\p{Cs}]/u);
    expect(JSON.parse(printable(JSON.stringify(text)))).toBe(text);
  });
  await fc.assert(property, { seed: 1 });
});

test('ordinary text in any script is unchanged', () => {
  const text = '北京\t12 °C\nשלום 👩‍👩‍👧';
  expect(printable(text)).toBe(text);
});
