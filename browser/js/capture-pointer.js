// Clicks and drags, for `capture.js`. A press is reported at once as a click, and corrected when it ends.

import { checkedOf, isControl, isDisabled, isEditor, roleOf } from './aria.js';
import { report, reportStart, spotOf } from './capture.js';
import { catchUp, modifiersOf, typedField } from './capture-keys.js';
import { mutationCount, onWheel } from './capture-reveals.js';
import { elementAt, faceOf, holds, nearest, parentOf, shadowOf } from './tree.js';

/** @typedef {{x: number, y: number}} Place */

const BUTTONS = ['left', 'middle', 'right'];
/** A press that moves less than this is a click. */
const SLOP_PX = 6;
const LONG_PRESS_MS = 800;
const DOUBLE_CLICK_MS = 600;

/**
 * @type {{element: Element, action: import('./capture.js').Action, point: Place, from: Place, box: DOMRect,
 *   at: number, mutations: number, carrying: boolean} | null}
 */
let pressed = null;
/** The browser's own count for the press, which only `mousedown` has. */
let clickCount = 0;
let lastClickAt = -Infinity;

/** What a person would say that they pointed at. @param {Element} hit */
export function pointedAt(hit) {
  const control = nearest(hit, (e) => isControl(e) || isEditor(e) || e.matches('a, label, summary'));
  if (control instanceof HTMLLabelElement && control.control && faceOf(control.control)) return control.control;
  if (control instanceof HTMLOptionElement) return control.closest('select') ?? control;
  // The parts of these do different things.
  if (control && (control.matches('input, select') || !/^(listbox|combobox|treeitem)$/.test(roleOf(control)))) return control;
  const icon = hit.closest('svg');
  const element = icon && icon.getBoundingClientRect().width <= 64 ? icon : hit;
  const parent = parentOf(element);
  return !element.textContent?.trim() && element.matches('svg, i') && parent?.childElementCount === 1 ? parent : element;
}

/** @param {Element} element @param {Place} point */
function offsetIn(element, point) {
  const box = element.getBoundingClientRect();
  return { x: Math.round(point.x - box.x), y: Math.round(point.y - box.y) };
}

/** @param {MouseEvent} event */
function placeOf(event) {
  return { x: event.clientX, y: event.clientY };
}

/** @param {Element} element @param {MouseEvent} event @returns {import('./capture.js').Action} */
function clickOn(element, event) {
  const [checked, modifiers] = [checkedOf(element), modifiersOf(event)];
  const toggles = checked !== null && !(checked && roleOf(element).endsWith('radio'));
  if (toggles && event.button === 0 && modifiers.length === 0) return { kind: 'check', checked: !checked };
  const placed = roleOf(element) === 'slider' || element.matches('canvas, svg, video, [usemap]');
  const partly = !isControl(element) && !isEditor(element) && (element.childElementCount > 0 || element.matches('body, html') || !element.textContent);
  const offset = event.isTrusted && (placed || partly) ? offsetIn(element, placeOf(event)) : null;
  return { kind: 'click', count: 1, button: BUTTONS[event.button], modifiers, offset };
}

/** @param {Element} hit @param {Place} point */
function onScrollbar(hit, point) {
  const { x, y } = hit === document.documentElement ? point : offsetIn(hit, point);
  const beside = hit.scrollHeight > hit.clientHeight && x > hit.clientLeft + hit.clientWidth;
  const below = hit.scrollWidth > hit.clientWidth && y > hit.clientTop + hit.clientHeight;
  return hit.clientWidth > 0 && (beside || below);
}

/** @param {MouseEvent} event */
function noteClickCount(event) {
  if (event.isTrusted) clickCount = event.detail;
}

/** @param {PointerEvent} event */
export function onPointerDown(event) {
  const point = placeOf(event);
  const hit = elementAt(point.x, point.y) ?? document.documentElement;
  pressed = null;
  if (onScrollbar(hit, point)) return onWheel();
  const element = pointedAt(hit);
  if (!event.isPrimary || !BUTTONS[event.button] || element instanceof HTMLSelectElement || isDisabled(element)) return;
  catchUp();
  const action = clickOn(element, event);
  const focuses = typedField(element) !== null && !element.matches('[readonly]') && roleOf(element) !== 'combobox';
  // A context menu swallows the release.
  const tentative = event.button === 0;
  reportStart(action, element, { point, focuses, tentative });
  if (!tentative) return;
  const [from, box] = [offsetIn(element, point), element.getBoundingClientRect()];
  pressed = { element, action, point, from, box, at: event.timeStamp, mutations: mutationCount(), carrying: false };
  clickCount = 0;
  addEventListener('mousedown', noteClickCount, { capture: true, once: true });
}

/** @param {PointerEvent} event */
export function onPointerUp(event) {
  if (!pressed || !event.isPrimary) return;
  const { element, action, point, from, box, at, mutations } = pressed;
  pressed = null;
  const now = placeOf(event);
  const distance = Math.hypot(now.x - point.x, now.y - point.y);
  const stayed = holds(element, elementAt(now.x, now.y)) && element.getBoundingClientRect().x === box.x && element.getBoundingClientRect().y === box.y;
  const slipped = stayed && isControl(element) && roleOf(element) !== 'slider';
  if (distance >= SLOP_PX && !slipped && !typedField(element)) {
    const selectedText = !getSelection()?.isCollapsed && mutationCount() === mutations;
    return selectedText ? report('ended', { stands: false }) : reportDrop(element, from, now, true);
  }
  const soon = event.timeStamp - lastClickAt < DOUBLE_CLICK_MS;
  lastClickAt = event.timeStamp;
  const held = Math.round(event.timeStamp - at);
  // A client may send a double click as one press.
  const details = action.kind === 'click' && { count: soon ? 1 : Math.min(clickCount, 2) || 1, hold_ms: held >= LONG_PRESS_MS ? held : 0 };
  report('ended', { stands: true, action: { ...action, ...details }, again: clickCount > 1 || (clickCount === 0 && soon) });
}

/** The browser took the pointer, to scroll by touch or to carry something. */
export function onPointerCancel() {
  if (pressed && !pressed.carrying) onDragEnd();
}

/** @param {Element} source @param {Place} from @param {Place} point @param {boolean} byPointer */
function reportDrop(source, from, point, byPointer) {
  const carried = (/** @type {Element} */ e) =>
    byPointer && (holds(source, e) || nearest(e, (outer) => followsPointer(outer, source)) !== null);
  const inner = elementAt(point.x, point.y);
  const root = /** @type {Document | ShadowRoot} */ (inner?.getRootNode() ?? document);
  const surface = source.matches('canvas, svg') && holds(source, inner) ? source : null;
  const under = surface ?? root.elementsFromPoint(point.x, point.y).find((e) => !carried(e) && !shadowOf(e)) ?? document.documentElement;
  const onto = pointedAt(under);
  report('ended', { stands: true, action: { kind: 'drag', from, to: offsetIn(onto, point) }, onto: spotOf(onto, point) });
}

/** Whether an element is what holds the dragged one, or a copy of it, lifted out of the page. @param {Element} element @param {Element} source */
function followsPointer(element, source) {
  const { position, transform } = getComputedStyle(element);
  const lifted = /fixed|absolute/.test(position) || transform !== 'none';
  const text = source.textContent?.trim();
  return lifted && Boolean(text) && element.textContent?.trim() === text;
}

export function onDragStart() {
  if (pressed) pressed.carrying = true;
}

/** @param {DragEvent} event */
export function onDrop(event) {
  if (pressed) {
    reportDrop(pressed.element, pressed.from, placeOf(event), false);
    pressed = null;
  } else if (event.dataTransfer?.files.length && !elementAt(event.clientX, event.clientY)?.matches('[type=file]')) {
    reportStart({ kind: 'gap', reason: 'files were dropped on the page', acted: true }, null);
  } else {
    // It was picked up in another frame.
    reportDrop(document.documentElement, { x: 1, y: 1 }, placeOf(event), false);
  }
}

export function onDragEnd() {
  if (pressed) report('ended', { stands: false });
  pressed = null;
}

/** @param {MouseEvent} event */
export function onScriptedClick(event) {
  const hit = event.composedPath()[0];
  const element = hit instanceof Element ? pointedAt(hit) : null;
  if (!element || !faceOf(element) || element.matches('[type=file]')) return;
  // A checkbox has already changed when its own `click` is dispatched.
  const changed = hit === element && element instanceof HTMLInputElement && checkedOf(element) !== null;
  reportStart(changed ? { kind: 'check', checked: checkedOf(element) } : clickOn(element, event), element, { scripted: true });
}
