// One flow, many times over, for Playwright's test runner.

import { test } from '@playwright/test';
import { play } from './playwright-flow.mjs';

test.describe.configure({ mode: 'parallel' });
test.use({ launchOptions: { executablePath: process.env.REENACT_BROWSER } });
for (let number = 1; number <= Number(process.env.COPIES); number++) {
  test(`copy ${number}`, ({ page }) => play(page, process.env.FLOW ?? ''));
}
