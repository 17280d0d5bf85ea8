import { join } from 'node:path';
import { createServer } from 'vite';
import { expect, onTestFinished, test } from 'vitest';
import { root } from '../support/project.ts';
import { failOnErrors } from './open-lab.ts';

/** The example as `npm run example:chat` serves it. */
async function startExample() {
  const vite = await createServer({
    root: join(root, 'docs/examples/chat'),
    server: { host: '127.0.0.1', port: 0, watch: null },
    logLevel: 'error',
  });
  onTestFinished(() => vite.close());
  await vite.listen();
  const { agent, ledger } = await vite.ssrLoadModule('/server.ts');

  // A reply stays open after its last word, so that no test races it.
  const open = [];
  const { model } = agent.options;
  const { reply } = model;
  model.reply = async (request, hooks) => {
    const given = await reply(request, hooks);
    if (given.text) await new Promise((end) => open.push({ end }));
    return given;
  };
  const nextReply = () =>
    expect
      .poll(() => open.length, { timeout: 10_000 })
      .toBe(1)
      .then(() => open.pop());
  return { url: vite.resolvedUrls.local[0], ledger, nextReply };
}

export function exampleCases(newPage) {
  test('the chat streams, asks for approval, survives reloads in mid-run, and cancels', async () => {
    const [page, { url, ledger, nextReply }] = await Promise.all([newPage(), startExample()]);
    onTestFinished(() => page.close());
    failOnErrors(page);
    page.setDefaultTimeout(10_000);
    const click = (name) => page.getByRole('button', { name, exact: true }).click();
    const statusIs = (status) => page.getByRole('status').getByText(status).waitFor();
    const texts = (selector) => page.locator(selector).allTextContents();
    const REFUNDED = 'Order A1: headphones, $79, delivered 6 days ago.\nI have refunded $79 for order A1.';

    await page.goto(url);
    await page.getByLabel('Message').fill('Refund order A1');
    await page.keyboard.press('Enter');
    await statusIs('waiting');
    await page.reload();
    await statusIs('waiting');
    expect(await ledger.read()).toEqual([]);

    await click('Approve');
    await page.locator('.streaming').waitFor();
    await page.reload();
    await page.locator('.streaming').getByText(REFUNDED, { exact: true }).waitFor();
    (await nextReply()).end();
    await statusIs('done');
    expect(await texts('.user, .assistant')).toEqual(['Refund order A1', REFUNDED]);
    expect(await ledger.read()).toMatchObject([{ orderId: 'A1', amount: 79 }]);

    await click('What is the refund policy?');
    await page.locator('.streaming').waitFor();
    await click('Stop');
    await statusIs('cancelled');
    expect(await texts('.assistant')).toEqual([REFUNDED]);

    await click('New chat');
    await statusIs('idle');
    expect(await texts('.user, .assistant')).toEqual([]);
  });
}
