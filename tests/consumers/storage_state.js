// Opens a page in Playwright with a storageState file, prints its title, and writes Playwright's own file.

import { chromium } from 'playwright-core';

const [executablePath, storageState, url, path] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const context = await browser.newContext({ storageState });
const page = await context.newPage();
await page.goto(url);
console.log(await page.title());
await context.storageState({ path, indexedDB: true });
await browser.close();
