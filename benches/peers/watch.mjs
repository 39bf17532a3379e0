// Keeps a viewer open until standard input ends, and says when it shows the page: watch.mjs LINK

import { once } from 'node:events';
import { chromium } from 'playwright-core';

const browser = await chromium.launch({ executablePath: process.env.REENACT_BROWSER });
const page = await browser.newPage();
await page.goto(process.argv[2]);
await page.waitForFunction(() => document.querySelector('#status')?.textContent?.includes('control'));
console.log('watching');
await once(process.stdin.resume(), 'end');
await browser.close();
