// A script session's Node process. It reads lines of JSON from the daemon: `{ run }`, and during a run `{ held }`.
// For each run it writes any number of `{ output }`, then `{ done }`.

import { Console } from "node:console";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { inspect, stripVTControlCharacters } from "node:util";
import { deserialize, serialize } from "node:v8";
import { Script } from "node:vm";

/**
 * @typedef {import("playwright-core").Page} Page
 * @typedef {Record<string, { tab: string } | { data: string }>} Saved
 * @typedef {object} Run
 * @property {string} code
 * @property {string} cwd
 * @property {Record<string, string>} environment
 * @property {string} playwright The folder of playwright-core.
 * @property {string} endpoint
 * @property {string} artifacts A folder for Playwright's temporary files.
 * @property {number} timeout
 * @property {string | null} page The target id of the session's current tab.
 * @property {string[]} blanks The blank tabs that this session may see.
 * @property {string[]} taken The tabs of other sessions.
 * @property {Saved | null} saved What an earlier process left of the state.
 */

const FILE = "script.js";
/** In characters, for each run. */
const LONGEST_OUTPUT = 1_000_000;
/** In bytes. A larger value in `state` does not outlive this process. */
const LARGEST_SAVED = 1_000_000;
/** Playwright gives up a little before the run does, because its error says what it was waiting for. */
const PLAYWRIGHT_SHARE = 0.85;
/** In milliseconds. Playwright waits no longer than this between tries, so a longer timer may be a deadline. */
const LONGEST_RETRY_DELAY = 500;

const write = process.stdout.write.bind(process.stdout);
const send = (/** @type {object} */ message) => write(`\n${JSON.stringify(message)}\n`);
const scope = /** @type {Record<string, any>} */ (globalThis);
scope.state = {};

/** @type {Run | undefined} */
let running;
/** What listeners and timers print between runs is shown with the next. */
let unsent = "";
let room = LONGEST_OUTPUT;

function print(/** @type {string} */ text) {
  if (room <= 0) return;
  room -= text.length;
  unsent += room > 0 ? text : `${text.slice(0, text.length + room)}\n[output cut at ${LONGEST_OUTPUT} characters]\n`;
  if (!running) return;
  send({ output: unsent.toWellFormed() });
  unsent = "";
}

const output = new Writable({ write: (chunk, _encoding, done) => (print(String(chunk)), done()) });
scope.console = new Console({ stdout: output, stderr: output });
process.stdout.write = process.stderr.write = output.write.bind(output);
process.on("uncaughtException", (error) => print(`[WARNING] Uncaught ${describe(error)}\n`));

/** Whether a pause or a takeover is holding the run, and how often that has changed. */
const hold = { now: false, changes: 0 };

// Playwright's deadlines cannot be paused, so a long timer that a hold has cut into starts again.
const startTimer = setTimeout;
scope.setTimeout = Object.defineProperties(
  (/** @type {Function} */ callback, delay = 0, /** @type {unknown[]} */ ...values) => {
    let seen = hold.changes;
    const timer = startTimer(() => {
      if (delay <= LONGEST_RETRY_DELAY || (!hold.now && seen === hold.changes)) return callback.apply(timer, values);
      seen = hold.changes;
      return timer.refresh();
    }, delay);
    return timer;
  },
  Object.getOwnPropertyDescriptors(startTimer),
);

/** @type {import("playwright-core").BrowserContext} */
let context;
/** @type {() => Page[]} */
let allPages;
/** @type {WeakMap<Page, Promise<string>>} */
const identifying = new WeakMap();
/** @type {WeakMap<Page, string>} */
const ids = new WeakMap();
/** The blank tabs that this session has opened or been given. Any other is hidden until it navigates. */
let blanks = new WeakSet();
/** @type {Set<Promise<unknown>>} */
const announcing = new Set();

async function connect(/** @type {Run} */ run) {
  /** @type {typeof import("playwright-core")} */
  const { chromium } = createRequire(import.meta.url)(run.playwright);
  const browser = await chromium.connectOverCDP(run.endpoint, { isLocal: true, artifactsDir: run.artifacts });
  context = browser.contexts()[0];
  allPages = context.pages.bind(context);
  context.pages = () => allPages().filter((page) => page.url() !== "about:blank" || blanks.has(page));
  const newPage = context.newPage.bind(context);
  context.newPage = async (...options) => {
    const page = await newPage(...options);
    blanks.add(page);
    return page;
  };
  context.close = browser.close = async () => {
    throw new Error("the browser is shared, so a script cannot close it. Close your own pages with page.close()");
  };
  for (const [key, value] of Object.entries(run.saved ?? {})) {
    scope.state[key] = "tab" in value ? await pageWithId(value.tab) : deserialize(Buffer.from(value.data, "base64"));
  }
}

function idOf(/** @type {Page} */ page) {
  const ask = async () => {
    const session = await page.context().newCDPSession(page);
    const { targetInfo } = await session.send("Target.getTargetInfo");
    // Not awaited: detaching waits for the page, which may be hung.
    session.detach().catch(() => {});
    ids.set(page, targetInfo.targetId);
    return targetInfo.targetId;
  };
  const id = identifying.get(page) ?? ask().catch(() => "");
  identifying.set(page, id);
  return id;
}

async function pageWithId(/** @type {string} */ id) {
  const pages = allPages();
  return pages[(await Promise.all(pages.map(idOf))).indexOf(id)];
}

/** A tab that the daemon has just opened may not have reached Playwright yet. */
async function awaitPage(/** @type {string} */ id) {
  for (;;) {
    const another = new Promise((resolve) => context.once("page", resolve));
    const page = await pageWithId(id);
    if (page) return page;
    await another;
  }
}

/** The open pages in `state`, however deep in plain objects and collections, and `page`. */
function heldPages() {
  const open = new Set(allPages());
  const reached = new Set([scope.state, scope.page]);
  for (const value of reached) {
    const children = value instanceof Map || value instanceof Set ? value.values() : isPlain(value) && Object.values(value);
    for (const child of children || []) if (typeof child === "object") reached.add(child);
  }
  return [...open].filter((page) => reached.has(page));
}

function isPlain(/** @type {unknown} */ value) {
  if (typeof value !== "object" || value === null) return false;
  return Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

function onPage(/** @type {Page} */ page) {
  const announce = async () => {
    const opener = await page.opener();
    if (!opener) return;
    const run = running;
    const ours = heldPages().includes(opener) || (run && !run.taken.includes(await idOf(opener)));
    if (!ours) return;
    blanks.add(page);
    const index = context.pages().indexOf(page);
    print(`[WARNING] New page opened from current page (index ${index}, initial url: ${page.url()})\n`);
  };
  const announced = announce().finally(() => announcing.delete(announced));
  announcing.add(announced);
}

/** Playwright's default for a dialog with no handler, but only while this session's code is running. */
function onDialog(/** @type {import("playwright-core").Dialog} */ dialog) {
  if (!running || emitter(context).listenerCount("dialog") > 1) return;
  if (emitter(dialog.page())?.listenerCount("dialog")) return;
  (dialog.type() === "beforeunload" ? dialog.accept() : dialog.dismiss()).catch(() => {});
}

const emitter = (/** @type {unknown} */ object) => /** @type {import("node:events").EventEmitter} */ (object);

let lastTimeout = NaN;

async function prepare(/** @type {Run} */ run) {
  process.chdir(run.cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, run.environment);
  if (!context) await connect(run);
  // Again each time, since a script may have removed all listeners.
  if (!emitter(context).listeners("page").includes(onPage)) context.on("page", onPage);
  if (!emitter(context).listeners("dialog").includes(onDialog)) context.on("dialog", onDialog);
  if (run.timeout !== lastTimeout) context.setDefaultTimeout(Math.min(run.timeout * PLAYWRIGHT_SHARE, 2 ** 31 - 1));
  lastTimeout = run.timeout;
  const page = run.page ? await awaitPage(run.page) : undefined;
  Object.assign(scope, { context, page, require: createRequire(join(run.cwd, FILE)) });
  await Promise.all(allPages().map(idOf));
  blanks = new WeakSet([...allPages().filter((tab) => run.blanks.includes(ids.get(tab) ?? "")), ...heldPages()]);
}

/** Code that is one expression gives its value, unless it is an assignment. */
function compile(/** @type {string} */ code) {
  const script = (/** @type {string} */ source) => new Script(source, { filename: FILE, lineOffset: -1 });
  if (!/^\s*[\w$.[\]'"]+\s*(?:[-+*/]|\?\?|\|\||&&)?=(?![=>])/.test(code)) {
    try {
      return script(`(async () => (\n${code.replace(/;\s*$/, "")}\n))()`);
    } catch {
      // It is a list of statements, or has a mistake that the next attempt reports.
    }
  }
  return script(`(async () => {\n${code}\n})()`);
}

function describe(/** @type {unknown} */ error) {
  const text = error instanceof Error ? `${error.name}: ${error.message}` : inspect(error);
  return stripVTControlCharacters(text).toWellFormed();
}

async function execute(/** @type {Run} */ run) {
  try {
    await prepare(run);
    const value = await compile(run.code).runInThisContext();
    // Playwright's own objects print as pages of internals.
    if (value !== undefined && !(value instanceof Object && "_guid" in value)) console.log(value);
    return null;
  } catch (error) {
    const line = String(error instanceof Error && error.stack).match(/(?:^|[ (]|[\\/])script\.js:(\d+)/)?.[1];
    return { message: describe(error), line: line ? Number(line) : null };
  }
}

/** What of `state` another process could start with, should this one have to be ended. */
function save() {
  /** @type {Saved} */
  const saved = {};
  for (const [key, value] of Object.entries(scope.state)) {
    const tab = ids.get(value);
    try {
      const data = tab ? undefined : serialize(value);
      if (tab) saved[key] = { tab };
      else if (data && data.length <= LARGEST_SAVED) saved[key] = { data: data.toString("base64") };
    } catch {
      // It holds a function, or another thing that cannot be copied.
    }
  }
  return saved;
}

async function answer(/** @type {Run} */ run) {
  [running, room] = [run, LONGEST_OUTPUT];
  print("");
  const error = await execute(run);
  await Promise.allSettled(announcing);
  if (!isPlain(scope.state)) scope.state = {};
  const held = context ? await Promise.all(heldPages().map(idOf)) : [];
  send({ done: { error, held, keys: Object.keys(scope.state), saved: save() } });
  [running, room, hold.now] = [undefined, LONGEST_OUTPUT, false];
}

for await (const line of createInterface({ input: process.stdin })) {
  const { run, held } = JSON.parse(line);
  if (run) void answer(run);
  else if (running) [hold.now, hold.changes] = [held, hold.changes + 1];
}
process.exit();
