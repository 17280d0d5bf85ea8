// Takes the README's picture of the inspector: the support demo, waiting for a refund to be approved.
import { join } from 'node:path';
import { createAgent } from '../../src/index.ts';
import { openInspector } from '../../src/inspector/index.ts';
import buildPage from '../../src/inspector/page/build.ts';
import { supportOptions } from '../../tools/demo/support/agent.ts';
import { emptyLedger } from '../../tools/demo/support/checks.ts';
import { DEMO_USER } from '../../tools/demo/support/shop.ts';
import { launchBrowser } from '../support/browser.ts';

await buildPage();
const agent = createAgent(supportOptions(emptyLedger));
await using inspector = await openInspector(agent, { notice: 'The support demo, with a scripted model' });
await agent.thread('my-orders', { owner: DEMO_USER }).send('What are my orders?');
await agent.thread('broken-headphones', { owner: DEMO_USER }).send('My headphones broke. Please refund order A1.');

await using browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
await page.goto(`${inspector.url}&thread=broken-headphones`);
await page.getByRole('button', { name: 'refund', exact: true }).click();
await page.getByRole('button', { name: 'refund', exact: true, pressed: true }).waitFor();
await page.getByRole('button', { name: 'Approve', exact: true }).waitFor();
await page.mouse.move(0, 0);
await page.screenshot({ path: join(import.meta.dirname, '../../docs/inspector.png') });
