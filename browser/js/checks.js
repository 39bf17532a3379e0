// Questions about the page's state, for assertions and for a step's effects.

import { textOf } from './aria.js';
import { brief, selectChain } from './query.js';
import { allRoots, faceOf, isVisible, queryAll, tidy } from './tree.js';

const ERROR_MESSAGES = [
  '.errorlist', '.errornote', '.invalid-feedback', '.field-error', '.form-error', '.error-message', '.alert-danger',
  '.alert-error', '.has-error .help-block', 'form .error', 'form [role=alert]', '[role=alert][class*=error i]',
].join(', ');

/** The browser's own message for a field that stopped its form, until it is read. @type {string[]} */
let refusals = [];

export function watchValidation() {
  const note = (/** @type {Event} */ { target }) => {
    const field = /** @type {HTMLInputElement} */ (target);
    // `checkValidity` fires this too, but only a refused submission leaves the field `:user-invalid`.
    if (refusals.length < 10 && field.matches(':user-invalid')) refusals.push(`${brief(field)}: ${field.validationMessage}`);
  };
  addEventListener('invalid', note, true);
}

export function forgetRefusals() {
  refusals = [];
}

/** The validation errors that the page shows. @param {boolean} peek Whether they are to be read again. */
export function validationErrors(peek = false) {
  const shown = queryAll(`${ERROR_MESSAGES}, [aria-invalid=true]`).filter(isVisible);
  const texts = shown.map((e) => (e.hasAttribute('aria-invalid') ? `${brief(e)} is invalid` : textOf(e)));
  const errors = [...new Set([...refusals, ...texts])].filter(Boolean).slice(0, 10);
  if (!peek) forgetRefusals();
  return errors;
}

/** @param {string} text */
export function showsText(text) {
  const wanted = tidy(text, Infinity);
  const tops = allRoots().flatMap((root) => (root instanceof Document ? [root.body ?? root.documentElement] : [...root.children]));
  const shown = tops.filter((e) => e && isVisible(e));
  // `innerText` applies `text-transform`, so a caller may have read either it or the source.
  const rendered = (/** @type {Element} */ e) => tidy(/** @type {HTMLElement} */ (e).innerText, Infinity);
  const buttons = queryAll('input[type=submit], input[type=button]').filter(isVisible);
  return (
    shown.some((e) => rendered(e).includes(wanted)) ||
    buttons.some((e) => e.getAttribute('value')?.includes(wanted)) ||
    shown.some((e) => (e.shadowRoot || e.getRootNode() !== document || rendered(e).toLowerCase().includes(wanted.toLowerCase())) && textOf(e, Infinity).includes(wanted))
  );
}

/** @param {unknown} actual @param {unknown} expected @returns {boolean} */
function includesDeeply(actual, expected) {
  if (typeof expected !== 'object' || expected === null) return actual === expected;
  const object = /** @type {Record<string, unknown>} */ (actual);
  return object !== null && object !== undefined && Object.entries(expected).every(([key, value]) => includesDeeply(object[key], value));
}

/**
 * The Recorder format's `waitForElement`.
 * @param {{selectors: string[][], operator: string, count: number, visible: boolean, attributes?: Record<string, unknown>, properties?: object}} query
 */
export function elementsMatch({ selectors, operator, count, visible, attributes = {}, properties = {} }) {
  const found = selectors.map((chain) => selectChain(chain)).find((elements) => elements.length > 0) ?? [];
  // An element that is only hidden has gone, as far as a person can tell.
  const elements = visible ? found : found.filter(faceOf);
  const counted = { '>=': elements.length >= count, '==': elements.length === count, '<=': elements.length <= count }[operator];
  const described = (/** @type {Element} */ element) =>
    Object.entries(attributes).every(([name, value]) => element.getAttribute(name) === value) && includesDeeply(element, properties);
  return Boolean(counted && elements.every(described)) === visible;
}
