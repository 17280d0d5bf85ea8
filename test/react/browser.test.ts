// React in Chromium. The cases are in files of their own, and share one launch here.
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe } from 'vitest';
import { type Loopback, serveOnLoopback } from '../../src/http/loopback.ts';
import { chromiumPath, launchBrowser } from '../support/browser.ts';
import { exampleCases } from './example.cases.ts';
import { buildLab, openLab } from './open-lab.ts';
import { useActorCases } from './use-actor.cases.ts';
import { useAgentCases } from './use-agent.cases.ts';

const PAGE = '<!doctype html><link rel="icon" href="data:,"><body><script src="/lab.js"></script>';

describe.skipIf(!chromiumPath)('in Chromium, under StrictMode', () => {
  let browser: Browser;
  let page: Page;
  let server: Loopback;

  beforeAll(async () => {
    const script = buildLab();
    browser = await launchBrowser();
    server = await serveOnLoopback(async ({ url }) =>
      url.endsWith('/lab.js')
        ? new Response(await script)
        : new Response(PAGE, { headers: { 'content-type': 'text/html' } }),
    );
    page = await browser.newPage();
    await page.goto(server.origin);
  });
  afterAll(async () => {
    await browser?.close();
    await server?.close();
  });

  describe('useAgent', () => useAgentCases(() => openLab(page)));
  describe('useActor', () => useActorCases(() => openLab(page)));
  describe('the example', () => exampleCases(() => browser.newPage()));
});
