// Reports input that the host did not send. Nothing here runs until the host watches.
//
// An element is described before the page's own listeners see the event, since they may change or remove it.
// Reports leave by a binding that only this world has, and rest only on events that a page cannot cause.

import { checkedOf, valueOf } from './aria.js';
import { onBeforeInput, onInput, onKeyDown, onKeyUp, onPaste, reportValue, stopTyping } from './capture-keys.js';
import { onDragEnd, onDragStart, onDrop, onPointerCancel, onPointerDown, onPointerUp, onScriptedClick } from './capture-pointer.js';
import { noteGesture, noteStir, onPointerOver, onScroll, onWheel, reportLeadUp, watchReveals } from './capture-reveals.js';
import { validationErrors } from './checks.js';
import { fingerprint } from './describe.js';
import { traitsOf } from './fields.js';
import { beginAction } from './quiet.js';
import { secretKind } from './secrets.js';
import { faceOf, forget, handleOf, rectOf } from './tree.js';

/** @typedef {{kind: string, [detail: string]: unknown}} Action As a step stores it. */

/** @type {Record<string, (event: any) => void>} */
const ON_TRUSTED = {
  pointerdown: onPointerDown, pointerup: onPointerUp, pointercancel: onPointerCancel, pointerover: onPointerOver,
  dragstart: onDragStart, drop: onDrop, dragend: onDragEnd, wheel: onWheel, touchmove: onWheel, scroll: onScroll,
  keydown: onKeyDown, keyup: onKeyUp, beforeinput: onBeforeInput, paste: onPaste, cut: onPaste, input: onInput,
  focusin: () => report('refocused', {}), transitionend: noteStir, animationend: noteStir, resize: noteStir,
};
/** The host heeds these only during a client's own call. @type {Record<string, (event: any) => void>} */
const ON_SCRIPTED = { click: onScriptedClick, input: onInput, change: onInput };

let watched = false;
/** @type {Event | null} */
let outermostEvent = null;
/** @type {Element | null} */
let lastActedOn = null;

/** @param {Event} event */
export function overhear(event) {
  // What is dispatched in the course of another event is the page's reaction to it.
  const nested = outermostEvent !== null && outermostEvent.eventPhase !== Event.NONE;
  if (nested || !watched) return;
  // Chromium never resets the phase of an event that is aimed at the window itself, such as `resize`.
  outermostEvent = event.target instanceof Node ? event : null;
  forget();
  (event.isTrusted ? ON_TRUSTED : ON_SCRIPTED)[event.type]?.(event);
}

function listenToAll() {
  for (const type of Object.keys({ ...ON_TRUSTED, ...ON_SCRIPTED })) {
    // A listener from a window's earlier document gets no pointer events until it is added anew.
    removeEventListener(type, overhear, true);
    if (watched) addEventListener(type, overhear, { capture: true, passive: true });
  }
}

/** @param {boolean} on */
export function watch(on) {
  watched = on;
  stopTyping();
  listenToAll();
  watchReveals(on);
}

/** @param {string} kind @param {object} details */
export function report(kind, details) {
  const wellFormed = (/** @type {string} */ _, /** @type {unknown} */ value) => (typeof value === 'string' ? value.toWellFormed() : value);
  Reflect.get(globalThis, 'reenactReport')?.(JSON.stringify({ kind, ...details }, wellFormed));
}

/** An element as it is now, for a step's target. @param {Element} element @param {{x: number, y: number} | null} point */
export function spotOf(element, point = null) {
  const rect = rectOf((faceOf(element) ?? element).getBoundingClientRect());
  return { ...traitsOf(element), handle: handleOf(element), target: { fingerprint: fingerprint(element), rect, point } };
}

/** What the last step left behind, read before the next one changes it. @param {Element | null} changed What it is too late for. */
function leftBehind(changed) {
  const field = lastActedOn?.isConnected && lastActedOn !== changed ? lastActedOn : null;
  return {
    status: window === top ? { title: document.title, invalid: validationErrors() } : null,
    field: field && [handleOf(field), { value: valueOf(field), checked: checkedOf(field), secret: secretKind(field) !== null }],
  };
}

/**
 * Reports the start of a step, after any scroll or hover that it depends on.
 * @param {Action} action @param {Element | null} element
 * @param {{point?: {x: number, y: number}, scripted?: boolean, tentative?: boolean, focuses?: boolean, afresh?: boolean, files?: number}} details
 */
export function reportStart(action, element, { point, ...details } = {}) {
  const left = leftBehind(details.scripted || details.afresh || ['select', 'fill'].includes(action.kind) ? element : null);
  if (!details.scripted) {
    reportValue();
    stopTyping();
    reportLeadUp(element, left);
  }
  const spot = element && spotOf(element, point);
  report('began', { action, spot, left, ...details });
  lastActedOn = element;
  // A page may send scripted events at any time, and they must not end the wait for a real step.
  if (!details.scripted) {
    noteGesture(element, point);
    beginAction();
  }
  return spot;
}
