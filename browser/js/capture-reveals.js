// Hovers and scrolls, for `capture.js`. Most do nothing, so they are reported only once they prove to have mattered:
// a hover when the next step is aimed at what it revealed, and a scroll when the page answers it.

import { isControl } from './aria.js';
import { report, spotOf } from './capture.js';
import { reportValue } from './capture-keys.js';
import { pointedAt } from './capture-pointer.js';
import { childrenOf, elementAt, holds, parentOf } from './tree.js';

/** How long after a hover or a scroll the page may answer it. */
const ANSWER_MS = 1200;
/** How far from its trigger a menu may open. */
const MENU_GAP_PX = 40;
/** The page is left alone for this many times as long as a scan took. */
const SCAN_REST = 8;

/** @typedef {{trigger: Element, spot: object, at: number}} Hover */

/** What was showing at the last scan. @type {WeakSet<Element> | null} */
let showing = null;
/** @type {WeakMap<Element, Hover>} */
let revealedBy = new WeakMap();
/** Where the pointer has been since the last step, oldest first. @type {{hit: Element, at: number}[]} */
let trail = [];
/** @type {{box: Element, x: number, y: number, size: number, at: number, answered: boolean} | null} */
let lastScroll = null;
/** @type {Element | null} */
let gestureOn = null;
/** @type {{x: number, y: number} | undefined} */
let pressedAt;
let [mutations, mutationsAtScan, scanDue, restUntil] = [0, 0, false, 0];
let [wheelAt, inputAt, stirredAt] = [-Infinity, -Infinity, -Infinity];
/** @type {MutationObserver | null} */
let revealObserver = null;

export function mutationCount() {
  return mutations;
}

/** @param {boolean} on */
export function watchReveals(on) {
  revealObserver?.disconnect();
  [showing, trail, lastScroll, revealedBy, inputAt, scanDue] = [null, [], null, new WeakMap(), performance.now(), false];
  revealObserver = on ? new MutationObserver(onMutations) : null;
  revealObserver?.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  noteStir();
}

/** @param {MutationRecord[]} records */
function onMutations(records) {
  mutations++;
  if (lastScroll && performance.now() - lastScroll.at < ANSWER_MS) {
    lastScroll.answered ||= records.some(({ type, attributeName }) => type === 'childList' || /disabled/.test(attributeName ?? ''));
  }
  noteStir();
}

/** The page may look different now. */
export function noteStir() {
  if (scanDue || !revealObserver) return;
  [scanDue, stirredAt] = [true, performance.now()];
  const rest = restUntil - performance.now();
  if (rest > 0) setTimeout(() => requestAnimationFrame(scanPage), rest);
  else requestAnimationFrame(scanPage);
}

/** @param {Element | null} element @param {{x: number, y: number} | undefined} point */
export function noteGesture(element, point) {
  [trail, gestureOn, pressedAt, inputAt] = [[], element, point ?? pressedAt, performance.now()];
  noteStir();
}

/** @param {PointerEvent} event */
export function onPointerOver(event) {
  const hit = elementAt(event.clientX, event.clientY);
  inputAt = performance.now();
  // It also comes when the page moves under a pointer that is still where it pressed.
  const moved = event.clientX !== pressedAt?.x || event.clientY !== pressedAt.y;
  if (hit && moved && event.buttons === 0) trail = [...trail.slice(-8), { hit, at: inputAt }];
  noteStir();
}

function scanPage() {
  const due = scanDue;
  scanDue = false;
  if (!due || !revealObserver || !document.documentElement) return;
  const began = performance.now();
  const [before, now] = [showing, new WeakSet()];
  /** @type {Element[]} */
  const appeared = [];
  const visit = (/** @type {Element} */ element, /** @type {boolean} */ parentIsNew) => {
    const shown = element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
    if (!shown && !(element.firstChild || element instanceof HTMLSlotElement)) return;
    if (!shown && getComputedStyle(element).display !== 'contents') return;
    const isNew = shown && !before?.has(element);
    if (shown) now.add(element);
    if (isNew && !parentIsNew) appeared.push(element);
    for (const child of childrenOf(element)) if (child instanceof Element) visit(child, shown ? isNew : parentIsNew);
  };
  visit(document.documentElement, false);
  if (before && trail.length > 0) appeared.slice(0, 20).forEach((element) => creditHover(element, before));
  [showing, mutationsAtScan] = [now, mutations];
  // Each stretch of an endless list is a step of its own, since a replay must load them in turn.
  if (lastScroll?.answered && lastScroll.box.scrollHeight > lastScroll.size) reportScroll(null);
  reportValue();
  report('stirred', { by_input: began - inputAt < ANSWER_MS });
  restUntil = performance.now() + (performance.now() - began) * SCAN_REST;
}

/** Notes the hover, if any, that made an element appear. @param {Element} revealed @param {WeakSet<Element>} before */
function creditHover(revealed, before) {
  const box = (revealed.getBoundingClientRect().height > 0 ? revealed : (revealed.firstElementChild ?? revealed)).getBoundingClientRect();
  const parent = parentOf(revealed);
  if (!parent || revealed.matches('dialog, [role=dialog], [aria-modal=true]')) return;
  const floats = [revealed, revealed.firstElementChild].some((e) => e && /absolute|fixed/.test(getComputedStyle(e).position));
  const opens = (/** @type {Element} */ trigger) => {
    const near = trigger.getBoundingClientRect();
    const gap = Math.max(box.left - near.right, near.left - box.right, box.top - near.bottom, near.top - box.bottom);
    const row = holds(parent, trigger) && !parent.matches('body, html');
    // With no change to the document, only a style for `:hover` can have done it.
    if (row && (mutations === mutationsAtScan || parent.getBoundingClientRect().height < 120)) return true;
    const invites = row || isControl(trigger) || getComputedStyle(trigger).cursor === 'pointer' || mutations === mutationsAtScan;
    return floats && invites && gap <= MENU_GAP_PX && box.height < innerHeight * 0.9 && !trigger.matches('body, html');
  };
  for (const { hit, at } of trail.toReversed()) {
    if (stirredAt - at > ANSWER_MS) return;
    const pointed = hit.isConnected && !holds(revealed, hit) ? pointedAt(hit) : null;
    if (!pointed || pointed === gestureOn || !before.has(hit) || !opens(pointed)) continue;
    // What holds the menu reads differently while that is open, so its caption stands for it.
    const caption = holds(pointed, revealed) && [...pointed.children].find((e) => !holds(e, revealed) && e.textContent?.trim());
    const trigger = caption || pointed;
    revealedBy.set(revealed, { trigger, spot: spotOf(trigger), at });
    return;
  }
}

export function onWheel() {
  wheelAt = performance.now();
}

/** @param {Event} event */
export function onScroll({ target }) {
  const box = target instanceof Element ? target : document.scrollingElement;
  inputAt = performance.now();
  // A page can scroll itself, so only what follows the wheel, a finger or the scroll bar counts.
  if (box && inputAt - wheelAt < ANSWER_MS) {
    const earlier = lastScroll?.box === box ? lastScroll : null;
    lastScroll = { box, x: box.scrollLeft, y: box.scrollTop, size: earlier?.size ?? box.scrollHeight, at: inputAt, answered: earlier?.answered ?? false };
  }
  noteStir();
}

/** @param {object | null} left */
function reportScroll(left) {
  if (lastScroll?.answered && lastScroll.box.isConnected) {
    const { box, x, y, at } = lastScroll;
    const spot = box === document.scrollingElement && window === top ? null : spotOf(box);
    report('began', { action: { kind: 'scroll', x, y, relative: false }, spot, left, ago: performance.now() - at });
  }
  lastScroll = null;
}

/** Reports the scroll and the hovers without which an element would not be there. @param {Element | null} element @param {object} left */
export function reportLeadUp(element, left) {
  // On a busy page, a step can come before the scan that would have seen its menu open.
  if (trail.length > 0) scanPage();
  reportScroll(left);
  /** @type {Hover[]} */
  const hovers = [];
  for (let inner = element; inner; ) {
    const hover = revealedBy.get(inner);
    revealedBy.delete(inner);
    if (hover && !hovers.includes(hover)) hovers.unshift(hover);
    inner = hover?.trigger.isConnected ? hover.trigger : parentOf(inner);
  }
  for (const { spot, at } of hovers) report('began', { action: { kind: 'hover' }, spot, left, ago: performance.now() - at });
}
