// What the tests' JavaScript clients share. `Lab::node` makes these globals.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { setTimeout } from "node:timers/promises";

// A client that hangs fails its test.
globalThis.setTimeout(() => assert.fail("the client is still waiting"), 180_000).unref();

export { assert };
export const args = process.argv.slice(1);
export const folder = process.env.FOLDER;

/** Runs the program, and gives its JSON. */
export const reenact = (...words) =>
  new Promise((resolve) => {
    execFile(process.env.PROGRAM, ["--json", ...words], { cwd: folder }, (_, out) => resolve(JSON.parse(out)));
  });

export const endpoint = async () => (await reenact("cdp-url")).url;

export async function playwright() {
  const { chromium } = await import("playwright-core");
  const browser = await chromium.connectOverCDP(await endpoint());
  const [context] = browser.contexts();
  return { browser, context, page: context.pages()[0] };
}

export async function puppeteer() {
  const { connect } = await import("puppeteer-core");
  const browser = await connect({ browserWSEndpoint: await endpoint() });
  return { browser, page: (await browser.pages())[0] };
}

export async function mcp(...flags) {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const client = new Client({ name: "test", version: "1" });
  const server = { command: process.env.PROGRAM, args: ["mcp", ...flags], env: process.env, cwd: folder };
  await client.connect(new StdioClientTransport(server));
  const call = (name, input = {}) => client.callTool({ name: `browser_${name}`, arguments: input });
  /** The text of a call that must succeed. */
  const ok = async (name, input) => {
    const { isError, content } = await call(name, input);
    if (isError) throw new Error(`${name}: ${content[0].text}`);
    return content[0].text;
  };
  return { client, call, ok };
}

/** Whether a promise is still waiting after long enough to have done its work. */
export const isHeld = (promise) => Promise.race([promise.then(() => false), setTimeout(1500, true)]);
