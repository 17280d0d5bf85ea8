import { once } from 'node:events';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { embeddings } from '../../src/providers/embeddings.ts';
import { retrieval } from '../../tools/retrieval/index.ts';
import { passagesOf } from '../../tools/retrieval/passages.ts';
import { callOf, chatServer } from '../cli/chat-server.ts';
import { agentchart } from '../support/cli.ts';
import { callTool, useFiles } from './knowledge.ts';

const FILES = {
  'docs/returns.md': '\ufeff# Returns\r\n\r\n## Refunds\r\n\r\nWe refund an order\r\nwithin 30 days.\r\n',
  'docs/post.TXT': 'Parcels are shipped on Mondays.',
  'docs/中文/售后.md':
    '# 售后\n\n收到商品后七天内可以申请退货，运费由买家承担。\n\n# 票据\n\n电子发票在付款后开具。iPhone保修一年。',
};
const headings = ({ passages }) => passages.map(({ file, heading }) => heading || file);

/** A scripted embedding server, whose vectors tell money from post from anything else. */
async function embeddingServer() {
  const state = { requests: [], status: 200, url: '' };
  const server = createServer(async (request, response) => {
    const { input } = await json(request);
    state.requests.push({ input, key: request.headers.authorization });
    const vectorOf = (text) => [/refund|money/i, /parcel/i, /volcano/, /\p{Script=Han}/u].map((on) => +on.test(text));
    const data = input.map((text, index) => ({ index, embedding: vectorOf(text) })).reverse();
    const error = { message: `No luck for ${request.headers.authorization}` };
    response.writeHead(state.status).end(JSON.stringify(state.status === 200 ? { data } : { error }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}/v1` });
}

test('a passage reaches the model with its file, heading and lines', async () => {
  useFiles(FILES);
  const { text } = await callTool(retrieval('docs'), 'search_documents', { query: 'How do I get refunded?' });
  expect(JSON.parse(text)).toEqual({
    passages: [
      { file: 'returns.md', heading: 'Returns > Refunds', lines: [5, 6], text: 'We refund an order\nwithin 30 days.' },
    ],
  });
});

test.each([
  ['When do you ship?', ['post.TXT']],
  ['退货', ['售后']],
  ['发票', ['票据']],
  ['请问退货的运费是谁出？', ['售后']],
  ['我想知道怎么开发票', ['票据']],
  ['ｉｐｈｏｎｅ', ['票据']],
  ['What is the capital of France?', []],
  ['火星上可以种土豆吗？', []],
  ['" NEAR( * title: -', []],
])('%s finds %j', async (query, expected) => {
  useFiles(FILES);
  const found = await retrieval('docs').search(query);
  expect(headings(found)).toEqual(expected);
  expect(/Nothing was found/.test(found.notes)).toBe(expected.length === 0);
});

test('files that are changed, added, removed or unreadable are noticed', async () => {
  useFiles(FILES);
  const { search } = retrieval('docs');
  await search('Mondays');
  writeFileSync('docs/post.TXT', 'Parcels leave on Fridays.');
  writeFileSync('docs/new.md', 'Closed on Mondays.');
  writeFileSync('docs/old.txt', Buffer.from('Mondays café', 'latin1'));
  rmSync('docs/returns.md');
  expect(await search('Mondays refund')).toMatchObject({
    passages: [{ file: 'new.md' }],
    notes: ['old.txt was not searched: it is not UTF-8 text. Save it as UTF-8.'],
  });
});

test('no link leads out of the folder, and hidden files stay hidden', async () => {
  useFiles({ ...FILES, 'docs-private/a.md': 'secret', 'docs/.hidden.md': 'secret' });
  symlinkSync('../docs-private/a.md', 'docs/file.md');
  symlinkSync('../docs-private', 'docs/folder');
  symlinkSync('loop.md', 'docs/loop.md');
  expect((await retrieval('docs').search('secret')).passages).toEqual([]);
});

test('passages hold all of a text, are short, and lie on the lines that they name', async () => {
  const line = fc.tuple(fc.constantFrom('', 'word ', '退货。', 'x', '😀'), fc.nat(900)).map(([a, n]) => a.repeat(n));
  const property = fc.property(fc.array(line), (lines) => {
    const passages = passagesOf('a.md', lines.join('\n'));
    expect(passages.map(({ text }) => text.replaceAll('\n', '')).join('')).toBe(lines.join(''));
    for (const {
      text,
      lines: [from, to],
    } of passages) {
      expect([...text].length).toBeLessThanOrEqual(1200);
      expect(lines.slice(from - 1, to).join('\n')).toContain(text);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});

test('front matter and code hold no headings', () => {
  const passages = passagesOf('a.md', '---\ntitle: T\n---\nSet-up\n======\n```sh\n# a comment\n```');
  expect(passages.map(({ heading }) => heading)).toEqual(['', 'Set-up']);
});

test('no text is lost to a heading', () => {
  const passages = passagesOf('a.md', '# Hours\n\n## Closed on Sundays\n\n## Staff\n\n- Two\n---\n');
  expect(passages.map(({ text }) => text)).toEqual(['## Closed on Sundays', '- Two\n---']);
});

test('embeddings find other words, can find nothing, and are paid for once', async () => {
  useFiles(FILES, { OPENAI_API_KEY: 'not-for-this-server' });
  const { url, requests } = await embeddingServer();
  const start = (model = 'small') => retrieval('docs', { embedder: embeddings(model, { baseURL: url }) });
  const first = start();
  const [money, volcano] = await Promise.all([first.search('money back'), first.search('volcano')]);
  expect(headings(money)).toEqual(['Returns > Refunds']);
  expect(volcano).toEqual({ passages: [], notes: [expect.stringContaining('Nothing was found')] });
  expect(headings(await start().search('money for my order on Mondays'))).toEqual(['Returns > Refunds', 'post.TXT']);
  await start('large').search('money');
  expect(requests.map(({ input }) => input.length)).toEqual([1, 1, 4, 1, 1, 4]);
  expect(requests.filter(({ key }) => key)).toEqual([]);
});

test('a failed embedder is reported without its key, and words still match', async () => {
  useFiles(FILES);
  const server = Object.assign(await embeddingServer(), { status: 500 });
  const { search } = retrieval('docs', {
    embedder: embeddings('small', { baseURL: server.url, apiKey: 'sk-private' }),
  });
  const found = await search('refund');
  expect(headings(found)).toEqual(['Returns > Refunds']);
  expect(found.notes).toEqual([expect.stringMatching(/meaning failed.*No luck for \[redacted\].*500/)]);
  server.status = 200;
  expect(await search('refund')).not.toHaveProperty('notes');
});

test('agent.yaml gives all three, and what they hold is sent only as results', async () => {
  const { url } = await embeddingServer();
  useFiles({
    ...FILES,
    'skills/tea/SKILL.md': '---\nname: tea\ndescription: Makes tea.\n---\nBoil the water.',
    'agent.yaml': `instructions: Help.\nmemory:\nskills: skills\nretrieval:\n  folder: docs\n  embeddings: { model: m, baseURL: '${url}' }`,
  });
  const { flags, requests } = await chatServer(
    callOf('remember', { topic: 'drink', text: 'Likes oolong.' }),
    { content: 'Saved.' },
    callOf('list_memories', {}),
    callOf('search_documents', { query: 'money' }),
    callOf('load_skill', { name: 'tea' }),
    { content: 'Done.' },
  );
  const run = () => agentchart('run', 'Hi', '--config', 'agent.yaml', '--owner', 'u1', ...flags);
  expect([await run(), await run()]).toMatchObject([{ code: 0 }, { code: 0 }]);
  const { messages, tools } = requests.at(-1).body;
  const { tool: results, other } = Object.groupBy(messages, ({ role }) => (role === 'tool' ? role : 'other'));
  for (const text of ['oolong', '30 days', 'Boil']) {
    expect(JSON.stringify(results)).toContain(text);
    expect(JSON.stringify([other, tools])).not.toContain(text);
  }
});
