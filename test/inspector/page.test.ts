import { pathToFileURL } from 'node:url';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { createAgent, tool } from '../../src/index.ts';
import { openInspector } from '../../src/inspector/index.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { demos } from '../../tools/demo/demos.ts';
import { supportOptions } from '../../tools/demo/support/agent.ts';
import { DEMO_USER } from '../../tools/demo/support/shop.ts';
import { chromiumPath, launchBrowser } from '../support/browser.ts';
import { firstId, shop } from '../support/shop.ts';

describe.skipIf(!chromiumPath)('in Chromium', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  async function inspect(agent, options = {}) {
    const inspector = await openInspector(agent, options);
    const page = await browser.newPage();
    const errors = [];
    page.on('pageerror', (error) => errors.push(error));
    page.setDefaultTimeout(15_000);
    onTestFinished(async () => {
      await page.close();
      await inspector.close();
      expect(errors).toEqual([]);
    });
    await page.goto(inspector.url);
    return {
      page,
      click: (name, within = page) => within.getByRole('button', { name, exact: true }).first().click(),
      see: (text, selector = 'body') => page.locator(selector, { hasText: text }).first().waitFor(),
      async say(text) {
        await page.getByLabel('Your message').fill(text);
        await page.keyboard.press('Enter');
        await page.keyboard.press('Escape');
      },
    };
  }

  test('steps through trip, and stops at a breakpoint', async () => {
    const { question, ...options } = demos.get('trip');
    const { page, click, see, say } = await inspect(createAgent(options), { paused: true });
    await click('estimate_taxi_fare');
    await say(question);
    await see('Paused in think');
    await click('Step');
    await see('Paused in validate');
    await page.keyboard.press('s');
    await see('Paused before get_weather');
    await see(/validate → execute.*\[hasCalls\]/, 'figcaption');
    expect(await page.locator('.result').count()).toBe(0);

    await page.keyboard.press('c');
    await see('Paused before estimate_taxi_fare');
    await see('held', '.call');
    expect(await page.locator('.result').count()).toBe(2);
    await click('Continue');
    await see('by taxi.');
    await see('finish', '.state[aria-current=true]');
  });

  test('approves a refund, goes back, and forks without refunding again', async () => {
    const refunds = [];
    const agent = createAgent(supportOptions({ read: async () => [], append: async (made) => refunds.push(made) }));
    const { page, click, see, say } = await inspect(agent, { owner: DEMO_USER });
    await say('Refund order A1');
    await see('"amount": 79', '.decision');
    expect(refunds).toEqual([]);
    await click('Approve');
    await see('I have refunded $79');
    await see('approved by inspector', '.call');

    await click('Go back here');
    await see('observe', '.state[aria-current=true]');
    await see('I have refunded $79', '.later');
    await click('Edit result');
    await page.getByRole('textbox', { name: 'Result' }).fill('{"id":"A1","total":12}');
    await click('Fork and run');
    await see('"amount": 12', '.decision');
    await click('Deny');
    await see('I made no refund');
    expect(refunds).toMatchObject([{ orderId: 'A1', amount: 79 }]);
    expect(await agent.threads()).toHaveLength(2);
  });

  test('shows markup as text and spells out hidden characters, live and in an export', async () => {
    const markup = '</script><script>document.title = "ran"</script><img src=x>';
    const post = tool({
      description: 'Posts.',
      input: z.object({ to: z.string() }),
      approval: true,
      run: () => markup,
    });
    const model = scriptedModel([{ calls: [{ name: 'post', args: { to: 'a\u202eb\u200b' } }] }, { text: markup }]);
    const { page, click, see, say } = await inspect(createAgent({ model, tools: { post } }));
    const expectText = async () => {
      await see('Done', '.ending');
      expect(await page.locator('.result').textContent()).toBe(markup);
      expect(await page.locator('body script, body img').count()).toBe(0);
      expect(await page.title()).toBe('agentchart');
    };
    await say('Post it');
    await see(String.raw`"a\u202eb\u200b"`, '.decision');
    await click('Approve');
    await expectText();

    const [download] = await Promise.all([page.waitForEvent('download'), click('Export')]);
    const file = `${await download.path()}.html`;
    await download.saveAs(file);
    const requests = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    await expectText();
    expect(requests).toEqual([pathToFileURL(file).href]);
    expect(await page.getByRole('button', { name: /Send|Fork|Step/ }).count()).toBe(0);
  });

  test('with readOnly, shows a request and offers no way to act', async () => {
    const { agent, ledger } = shop();
    const id = firstId(await agent.thread('t').send('Refund'));
    const { page, see } = await inspect(agent, { readOnly: true });
    await see('Approval for', '.decision');
    const names = await page.getByRole('button', { disabled: false }).allTextContents();
    expect(names.filter((name) => !/^(Export|Back|Go back here|twaiting)/.test(name))).toEqual([]);
    expect(await page.getByRole('textbox').count()).toBe(0);

    const { origin, hash } = new URL(page.url());
    const { status } = await fetch(`${origin}/api/command`, {
      method: 'POST',
      headers: { authorization: `Bearer ${new URLSearchParams(hash.slice(1)).get('token')}` },
      body: JSON.stringify({ type: 'approve', thread: 't', id }),
    });
    expect([status, ledger]).toEqual([403, []]);
  });

  test('draws only the visible part of a long stored thread, and can go to its start', async () => {
    const echo = tool({ description: 'Echoes.', input: z.object({ n: z.number() }), run: ({ n }) => `echo ${n}.` });
    const replies = Array.from({ length: 1200 }, (_, n) => ({ calls: [{ name: 'echo', args: { n } }] }));
    const model = scriptedModel([...replies, { text: 'The end' }]);
    const agent = createAgent({ model, tools: { echo }, limits: { maxSteps: 1201 } });
    await agent.thread('long').send('Count');
    const { page, see } = await inspect(agent);
    await see('The end', 'main:not([inert])');
    await see('finish', '.state[aria-current=true]');
    expect(await page.locator('article').count()).toBeLessThan(50);
    expect(await page.locator('.blank').count()).toBeLessThan(30);
    await page.locator('.rows').evaluate((rows) => rows.scrollTo({ top: -rows.scrollHeight / 2 }));
    await see(/echo [56]\d\d\./, '.result');
    await page.getByLabel('Moment').press('Home');
    await see('echo 0.', '.later');
    await see('start', '.state[aria-current=true]');
  });
});
