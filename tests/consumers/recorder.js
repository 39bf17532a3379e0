// Runs a Recorder file with the format's own runner.
import { readFileSync } from 'node:fs';
import { createRunner, parse, PuppeteerRunnerOwningBrowserExtension } from '@puppeteer/replay';
import { launch } from 'puppeteer-core';

const flow = parse(JSON.parse(readFileSync(process.argv[2], 'utf8')));
const browser = await launch({ executablePath: process.env.BROWSER, headless: 'shell', pipe: true, args: ['--no-sandbox'] });
const runner = await createRunner(flow, new PuppeteerRunnerOwningBrowserExtension(browser, await browser.newPage()));
await runner.run();
