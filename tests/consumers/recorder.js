// Runs a Recorder file with the format's own runner, and prints each step as it begins.
import { readFileSync } from 'node:fs';
import { createRunner, parse, PuppeteerRunnerOwningBrowserExtension } from '@puppeteer/replay';
import { launch } from 'puppeteer-core';

const flow = parse(JSON.parse(readFileSync(process.argv[2], 'utf8')));
const browser = await launch({ executablePath: process.env.BROWSER, headless: 'shell', pipe: true, args: ['--no-sandbox'] });
const extension = new PuppeteerRunnerOwningBrowserExtension(browser, await browser.newPage());
extension.beforeEachStep = (step) => console.log(JSON.stringify(step));
await (await createRunner(flow, extension)).run();
