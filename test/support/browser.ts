import { chromium } from 'playwright-core';
import { needProgram } from './programs.ts';

/** Undefined when no Chromium is installed, for `test.skipIf(!chromiumPath)`. */
export const chromiumPath = needProgram('chromium', 'chromium-browser', 'google-chrome');

/** A headless Chromium. A launch is slow, so a test file shares one and opens a page for each test. */
export const launchBrowser = () =>
  chromium.launch({ executablePath: chromiumPath, args: ['--disable-gpu', '--disable-quic'] });
