import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { listen, sse, WIRE } from '../providers/server.ts';
import { chromiumPath, launchBrowser } from '../support/browser.ts';
import { bundle } from './bundle.ts';

const chunks = await bundle(join(import.meta.dirname, 'scenario.ts'));

/** A scripted model: it looks, refunds with wrong and then right arguments, and answers. */
const REPLIES = [
  WIRE.chat.events('', [{ id: 'a', name: 'look', args: '{"id":"A1"}' }]),
  WIRE.chat.events('', [{ id: 'b', name: 'refund', args: '{"amount":"five"}' }]),
  WIRE.chat.events('', [{ id: 'c', name: 'refund', args: '{"amount":5}' }]),
  WIRE.chat.events('Refunded.'),
];

async function respond(req, res) {
  res.setHeader('content-security-policy', "default-src 'self'");
  const chunk = chunks.find(({ fileName }) => req.url === `/${fileName}`);
  if (chunk) return res.setHeader('content-type', 'text/javascript').end(chunk.code);
  if (req.method === 'GET') {
    return res.setHeader('content-type', 'text/html').end('<script type="module" src="/scenario.js"></script>');
  }
  const { messages } = await json(req);
  res.end(sse(REPLIES[messages.filter(({ role }) => role === 'assistant').length]));
}

test('a bundle of the core and openai() needs no Node module', () => {
  const imported = chunks.flatMap(({ imports, dynamicImports }) => [...imports, ...dynamicImports]);
  expect(imported.filter((name) => !chunks.some(({ fileName }) => fileName === name))).toEqual([]);
});

describe.skipIf(!chromiumPath)('in Chromium, with eval forbidden', () => {
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  test.each(['page', 'worker'])('a %s checks calls, waits for approval and streams', async (place) => {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${await listen(createServer(respond))}`);
    expect(await page.evaluate((place) => globalThis.scenario[place](), place)).toEqual({
      statuses: ['waiting', 'done'],
      before: [],
      refunds: [5],
      streamed: 'Refunded.',
      results: ['ok', 'invalid', 'ok'],
      violations: [],
      canEval: false,
    });
  });
});
