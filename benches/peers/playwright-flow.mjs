// Does a Recorder flow's steps as a Playwright user would write them.
// As a program: playwright-flow.mjs FLOW.json [TRACE.zip]

import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

/** @param {import('playwright-core').Page} page @param {string} file */
export async function play(page, file) {
  for (const step of JSON.parse(readFileSync(file, 'utf8')).steps) {
    const target = page.locator(step.selectors?.[0][0] ?? 'body');
    if (step.type === 'navigate') await page.goto(step.url);
    else if (step.type === 'keyDown') await page.keyboard.press(step.key);
    else if (step.type === 'waitForElement') await target.waitFor();
    else if (step.type === 'click') await Promise.all([step.assertedEvents && page.waitForEvent('load'), target.click()]);
    else if (step.type === 'change' && /^select|_type$/.test(step.selectors[0][0])) await target.selectOption(step.value);
    else if (step.type === 'change') await target.fill(step.value);
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [file, trace] = process.argv.slice(2);
  const browser = await chromium.launch({ executablePath: process.env.REENACT_BROWSER });
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
  if (trace) await context.tracing.start({ screenshots: true, snapshots: true });
  await play(await context.newPage(), file);
  if (trace) await context.tracing.stop({ path: trace });
  await browser.close();
}
