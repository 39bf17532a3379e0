// Does a Recorder flow's steps in a browser that is already running: playwright-connected.mjs FLOW.json CDP_URL

import { chromium } from 'playwright-core';
import { play } from './playwright-flow.mjs';

const [file, url] = process.argv.slice(2);
const browser = await chromium.connectOverCDP(url);
const [context] = browser.contexts();
await context.clearCookies();
await play(context.pages()[0], file);
// The session's profile outlives its browser, and the next run has to start as this one did.
await context.pages()[0].evaluate(() => localStorage.clear());
await browser.close();
