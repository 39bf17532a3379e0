#!/usr/bin/env node
// Times a key pressed in the viewer to the frame that shows it being drawn there, and checks what a viewer that
// has stopped reading costs the agent and the daemon.
//
//     cargo build --release && node benches/viewer.mjs [target/release/reenact]
//
// Each key flips the driven page's colour. Both clocks are the viewer page's own: its keydown event, and the first
// drawing on its canvas that has the new colour. The peer is the least that Chromium allows: the same key sent
// straight over the DevTools protocol, until the screencast frame for it arrives, undecoded. Linux only.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';

const KEYS = 60;
const CLICKS = 40;
/** A quick typist's pace. */
const BETWEEN_KEYS_MS = 150;
const FLIPPING = `data:text/html,<body style="background:black" onkeydown="body.style.background = (window.lit ^= 1) ? 'white' : 'black'">`;
const ANIMATED = 'data:text/html,<button>Go</button><marquee>Always moving</marquee>';

const program = process.argv[2] ?? 'target/release/reenact';
const home = mkdtempSync(join(tmpdir(), 'reenact-bench-'));

/** @param {string[]} words */
function reenact(...words) {
  return JSON.parse(execFileSync(program, ['--json', ...words], { env: { ...process.env, REENACT_HOME: home }, encoding: 'utf8' }));
}

/** The median and the 95th percentile. @param {() => Promise<number>} time */
async function sample(time) {
  const times = [];
  while (times.length < KEYS) times.push(await sleep(BETWEEN_KEYS_MS).then(time));
  times.sort((a, b) => a - b);
  return [times[KEYS >> 1], times[Math.floor(KEYS * 0.95)]];
}

/** Runs in the viewer's page, and times the next key. */
function keyToFrame() {
  const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById('live'));
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const lit = () => context.getImageData(600, 400, 1, 1).data[0] > 128;
  const was = lit();
  let pressed = 0;
  addEventListener('keydown', (event) => (pressed = event.timeStamp), { once: true, capture: true });
  /** @type {Promise<number>} */
  const time = new Promise((resolve) => {
    context.drawImage = (/** @type {CanvasImageSource} */ image) => {
      Reflect.apply(CanvasRenderingContext2D.prototype.drawImage, context, [image, 0, 0]);
      if (lit() !== was) resolve(performance.now() - pressed);
    };
  });
  return { time };
}

/** @param {import('playwright-core').Page} page */
async function throughViewer(page) {
  reenact('navigate', FLIPPING);
  await page.goto(reenact('view', '--print-only').url);
  await page.click('#take');
  await page.waitForSelector('#keys:focus');
  await page.waitForSelector('#live:not([width="0"])');
  const times = await sample(async () => {
    const timer = await page.evaluateHandle(keyToFrame);
    await page.keyboard.press('a');
    return timer.evaluate(({ time }) => time);
  });
  reenact('release-control');
  await page.close();
  return times;
}

/** @param {import('playwright-core').Page} page */
async function overProtocol(page) {
  await page.goto(FLIPPING);
  const session = await page.context().newCDPSession(page);
  session.on('Page.screencastFrame', ({ sessionId }) => session.send('Page.screencastFrameAck', { sessionId }));
  await session.send('Page.startScreencast', { format: 'jpeg', quality: 75 });
  return sample(async () => {
    const began = performance.now();
    await Promise.all([new Promise((resolve) => session.once('Page.screencastFrame', resolve)), page.keyboard.down('a')]);
    return performance.now() - began;
  });
}

/** Opens the viewer's socket, and never reads from it. */
async function stalledViewer() {
  const link = new URL(reenact('view', '--print-only').url);
  const pass = /name="pass" content="(\w+)"/.exec(await (await fetch(link)).text())?.[1];
  const socket = connect(Number(link.port), link.hostname).pause();
  const upgrade = 'Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==';
  await new Promise((sent) => socket.write(`GET /socket HTTP/1.1\r\nHost: ${link.host}\r\n${upgrade}\r\nSec-WebSocket-Protocol: ${pass}\r\n\r\n`, sent));
  return socket;
}

/** @param {string} name */
function clicks(name) {
  const began = performance.now();
  reenact('--no-narration-delay', 'batch', ...Array(CLICKS).fill('click button'));
  const each = (performance.now() - began) / CLICKS;
  const memory = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${reenact('daemon', 'health').pid}/status`, 'utf8'))?.[1];
  console.log(`${name}: ${each.toFixed(1)} ms a recorded click, daemon at ${(Number(memory) / 1024).toFixed(1)} MiB`);
}

const browser = await chromium.launch({ executablePath: process.env.REENACT_BROWSER ?? '/usr/bin/chromium-headless-shell' });
try {
  const [ours, floor] = [await throughViewer(await browser.newPage()), await overProtocol(await browser.newPage())];
  console.log(`key to drawn frame, viewer: median ${ours[0].toFixed(0)} ms, 95th percentile ${ours[1].toFixed(0)} ms`);
  console.log(`key to received frame, bare protocol: median ${floor[0].toFixed(0)} ms; the viewer takes ${(ours[0] / floor[0]).toFixed(1)} times that`);
  reenact('navigate', ANIMATED);
  reenact('record-start');
  clicks('no viewer');
  const socket = await stalledViewer();
  clicks('stalled viewer');
  clicks('stalled viewer, again');
  socket.destroy();
} finally {
  await browser.close();
  reenact('daemon', 'stop');
  rmSync(home, { recursive: true });
}
