import { expect, test } from 'vitest';
import { embeddings } from '../../src/providers/embeddings.ts';
import { serve } from './server.ts';

test("texts go in batches within OpenAI's limits, and their vectors come back in order", async () => {
  const { url, requests } = await serve((res) => {
    const data = requests.at(-1).body.input.map((text, index) => ({ index, embedding: [text.length] }));
    res.end(JSON.stringify({ data: data.reverse() }));
  });
  const texts = [...Array(2049).fill('a'), ...Array(38).fill('b'.repeat(8000))];
  expect(await embeddings('m', { baseURL: url }).embed(texts)).toEqual(texts.map((text) => [text.length]));
  expect(requests.map(({ body }) => body.input.length)).toEqual([2048, 38, 1]);
});

test.each([[{}], [{ data: [{ embedding: [1] }] }], [{ data: [{ embedding: [1] }, null] }]])(
  '%j is no answer for two texts',
  async (body) => {
    const { url } = await serve(body);
    await expect(embeddings('m', { baseURL: url }).embed(['a', 'b'])).rejects.toMatchObject({ code: 'badReply' });
  },
);
