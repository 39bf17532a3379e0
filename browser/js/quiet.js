// Whether the page is still working on what an action started.

import { forgetRefusals } from './checks.js';
import { allRoots, holds } from './tree.js';

/** Animating these changes how a page looks, but not what is where. */
const PAINT_ONLY = /color|shadow|background|outline|decoration|fill|stroke|filter|^(offset|computedOffset|easing|composite)$/i;
/** A longer animation is decoration, such as a toast's countdown. */
const LONGEST_ANIMATION_MS = 1000;
const RECENT_MS = 60;
const BUSY = '[aria-busy=true], [role=progressbar], progress:not([value]), [class*=spinner i], [class*=loading i], [class*=skeleton i]';

/** Scripts animate by setting styles. @type {Map<Element, number>} */
const restyledAt = new Map();
let changes = 0;
let changesAtBegin = 0;
let busyText = false;
/** @type {{soon: number, later: number}} */
let timers = { soon: 0, later: 0 };

/** @param {MutationRecord[]} records */
function noteChanges(records) {
  changes++;
  if (restyledAt.size > 200) restyledAt.clear();
  for (const { attributeName, target, type } of records.slice(-50)) {
    if (attributeName === 'style') restyledAt.set(/** @type {Element} */ (target), performance.now());
    if (type !== 'attributes' && !target.firstChild?.nextSibling) busyText ||= /(\.\.\.|…)\s*$|^\s*(loading|please wait)/i.test(target.textContent ?? '');
  }
}

/** @param {Event} event */
function noteTimers(event) {
  const [soon, later] = String(/** @type {CustomEvent} */ (event).detail).split(',').map(Number);
  timers = { soon, later };
}

/** @param {'frame' | 'download'} what */
function expect(what) {
  Reflect.get(globalThis, 'reenactExpect')?.(what);
}

/** Chromium says nothing of a link with `download` until its server has answered. @param {Event} event */
function noteDownload(event) {
  if (Reflect.get(event, 'downloadRequest') !== null) expect('download');
}

const changeObserver = new MutationObserver(noteChanges);

/** Called again for each action, since a same-origin popup or frame keeps this world when its blank document is replaced. */
export function watchChanges() {
  changeObserver.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  Reflect.get(window, 'navigation')?.addEventListener('navigate', noteDownload);
}

/** From here on, what the page starts is the action's doing. `causes.js` listens in the page's own world. */
export function beginAction() {
  watchChanges();
  changesAtBegin = changes;
  busyText = false;
  forgetRefusals();
  dispatchEvent(new Event('reenact:begin'));
}

/** Waits for a callback, but not for long: a hidden page has no animation frames, and a sandboxed one no callbacks at all. @param {(done: () => void) => void} schedule @returns {Promise<void>} */
function briefly(schedule) {
  if (matchMedia('(scripting: none)').matches) return Promise.resolve();
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, 50);
    schedule(() => resolve(clearTimeout(timer)));
  });
}

export function nextFrame() {
  expect('frame');
  return briefly((done) => requestAnimationFrame(done));
}

/** Resolves once the tasks that are queued now, and those that they queue, have run. */
export function nextTask() {
  return briefly((done) => scheduler.postTask(done, { priority: 'background' }));
}

/** Running animations that move, size, show or hide something. */
function movingAnimations() {
  return document.getAnimations().flatMap(({ playState, effect, timeline }) => {
    if (playState !== 'running' || timeline !== document.timeline || !(effect instanceof KeyframeEffect)) return [];
    return effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => !PAINT_ONLY.test(key))) ? [effect] : [];
  });
}

/** False when nothing suggests movement, which spares the frames that it takes to watch for it. @param {Element} element */
export function mayBeMoving(element) {
  const now = performance.now();
  const finite = (/** @type {KeyframeEffect} */ effect) => effect.getComputedTiming().endTime !== Infinity;
  return (
    movingAnimations().some((effect) => finite(effect) || (effect.target && holds(effect.target, element))) ||
    [...restyledAt].some(([restyled, at]) => now - at < RECENT_MS && holds(restyled, element))
  );
}

let stirs = 0;
const countStir = () => void stirs++;
const stirObserver = new MutationObserver(countStir);

/** Counts changes and scrolls from its first call on. Null while something animates. */
export function activity() {
  for (const root of allRoots()) {
    stirObserver.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    root.addEventListener('scroll', countStir, { capture: true, passive: true });
  }
  return allRoots().some((root) => root.getAnimations().some(({ playState }) => playState === 'running')) ? null : stirs;
}

function askTimers() {
  addEventListener('reenact:timers', noteTimers);
  dispatchEvent(new Event('reenact:ask'));
}

function showsBusy() {
  return busyText || [...document.querySelectorAll(BUSY)].some((e) => e.checkVisibility());
}

/** Whether anything at all suggests that more is to come. It errs on the side of yes. */
export function mayChange() {
  askTimers();
  return document.readyState !== 'complete' || timers.soon + timers.later > 0 || showsBusy();
}

/** What the page is still doing for the last action, or null. */
export async function pendingWork() {
  await nextTask();
  askTimers();
  if (timers.soon > 0) return 'a timer';
  // A long timer may bring the result, or only take a toast away. It is the result if none has shown yet.
  const working = () => changes === changesAtBegin || showsBusy();
  if (timers.later > 0 && working()) return 'a timer';
  const short = (/** @type {KeyframeEffect} */ effect) => Number(effect.getComputedTiming().endTime) <= LONGEST_ANIMATION_MS;
  return movingAnimations().some(short) ? 'an animation' : null;
}
