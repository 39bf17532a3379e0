// Getting a field ready for the keyboard, and the few inputs that Chromium offers no real input for.

import { checkedOf, isControl, isEditor, valueOf } from './aria.js';
import { nextTask } from './quiet.js';
import { secretKind } from './secrets.js';
import { faceOf, focusedElement, holds, nearest, shadowOf, tidy } from './tree.js';

/** Inputs that are set through a picker, not typed into. */
const PICKERS = new Set(['color', 'date', 'datetime-local', 'month', 'range', 'time', 'week']);

/** The field that a label or a wrapper stands for, else the element itself. @param {Element} element */
export function fieldOf(element) {
  if (element.matches('input, select, textarea') || isEditor(element) || checkedOf(element) !== null) return element;
  const editor = /** @type {HTMLElement} */ (element).isContentEditable && nearest(element, isEditor);
  const inner = [...(shadowOf(element) ?? element).querySelectorAll('input:not([type=hidden]), select, textarea, [contenteditable]')];
  const only = inner.length === 1 ? inner : inner.filter(faceOf);
  return editor || element.closest('label')?.control || (only.length === 1 ? only[0] : element);
}

/** What the host needs to know to act on an element. @param {Element} element */
export function traitsOf(element) {
  const type = element instanceof HTMLInputElement ? element.type : '';
  let kind = 'other';
  if (element instanceof HTMLSelectElement) kind = 'select';
  else if (type === 'file') kind = 'file';
  else if (PICKERS.has(type)) kind = 'picker';
  else if (valueOf(element) !== null || /** @type {HTMLElement} */ (element).isContentEditable) kind = 'text';
  return { kind, checked: checkedOf(element), secret: secretKind(element), origin };
}

/**
 * Focuses an element. Returns the one that took the focus, which a page may pass to a field of its own, or null.
 * @param {Element} element @param {'all' | 'end' | 'keep'} caret
 */
export async function focusOn(element, caret) {
  const had = focusedElement() === element;
  /** @type {HTMLElement} */ (element).focus({ preventScroll: true });
  const field = focusedElement();
  if (!field || !(holds(element, field) || (holds(field, element) && (isEditor(field) || isControl(field))))) return null;
  if (caret === 'keep' || (caret === 'end' && had)) return field;
  const typed = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (typed) field.select();
  else getSelection()?.selectAllChildren(field);
  // `setSelectionRange` throws on e-mail and number fields.
  if (caret === 'end' && typed) getSelection()?.modify('move', 'forward', 'documentboundary');
  else if (caret === 'end') getSelection()?.collapseToEnd();
  // Editors learn of the selection from an event.
  if (!typed) await nextTask();
  return field;
}

/** @param {Element} field */
function announce(field) {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/** Sets a date, time, colour or range input. Returns false, changing nothing, if it refuses the value. @param {Element} element @param {string} value */
export function setPicker(element, value) {
  const input = /** @type {HTMLInputElement} */ (element);
  const former = input.value;
  input.value = value;
  if (input.value.toLowerCase() !== value.toLowerCase()) {
    input.value = former;
    return false;
  }
  input.focus({ preventScroll: true });
  announce(input);
  return true;
}

/**
 * Finds options by label, or failing that by value.
 * @param {Element} element @param {string[]} wanted @param {boolean} valueFirst
 * @returns {{indexes: number[], labels: string[]} | {waiting: string}}
 */
export function findOptions(element, wanted, valueFirst) {
  const select = /** @type {HTMLSelectElement} */ (element);
  const options = [...select.options];
  const found = [];
  if (wanted.length > 1 && !select.multiple) return { waiting: 'able to take only one option' };
  for (const text of wanted) {
    const [byLabel, byValue] = [options.filter((o) => tidy(o.label) === tidy(text)), options.filter((o) => o.value === text)];
    const matches = (valueFirst ? [byValue, byLabel] : [byLabel, byValue]).find((list) => list.length > 0) ?? [];
    const offered = options.slice(0, 20).map((o) => `"${tidy(o.label)}"`).join(', ');
    if (matches.length === 0) return { waiting: `without an option "${text}" (it has ${offered})` };
    if (new Set(matches.map((o) => o.value)).size > 1) return { waiting: `offering several options named "${text}"` };
    if (matches[0].matches(':disabled')) return { waiting: `offering "${text}" only as a disabled option` };
    found.push(matches[0]);
  }
  return { indexes: found.map((option) => option.index), labels: found.map((option) => tidy(option.label)) };
}

/** @param {Element} element @param {number[]} indexes */
export function chooseOptions(element, indexes) {
  const select = /** @type {HTMLSelectElement} */ (element);
  select.focus({ preventScroll: true });
  for (const option of select.options) option.selected = indexes.includes(option.index);
  announce(select);
}

/** Scrolls an element, or the page: the document if it can scroll, else the largest box that can. @param {Element | null} element @param {number} left @param {number} y @param {boolean} relative */
export function scrollBox(element, left, y, relative) {
  const scrolls = (/** @type {Element} */ e) =>
    (e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1) &&
    (e === document.scrollingElement || /auto|scroll/.test(getComputedStyle(e).overflow));
  const area = (/** @type {Element} */ e) => e.clientWidth * e.clientHeight;
  const page = document.scrollingElement ?? document.documentElement;
  const largest = () => [...document.querySelectorAll('*')].filter(scrolls).sort((a, b) => area(b) - area(a))[0];
  const box = (element ? nearest(element, scrolls) : scrolls(page) ? page : largest()) ?? page;
  box[relative ? 'scrollBy' : 'scrollTo']({ left, top: y, behavior: 'instant' });
}
