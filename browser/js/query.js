// Selectors: Reenact's own three kinds, and the five of the Chrome DevTools Recorder format.

import { isControl, nameOf, roleOf, textOf, UNRENDERED } from './aria.js';
import { allRoots, faceOf, handleOf, holds, nearest, parentOf, queryAll, shadowOf, tidy } from './tree.js';

/** @param {string} expression @param {Node} scope */
function byXPath(expression, scope) {
  const found = document.evaluate(expression, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index));
  return nodes.flatMap((node) => (node instanceof Element ? node : (node?.parentElement ?? [])));
}

/**
 * The innermost elements that show a text. Whole matches hide partial ones, and those in the same case hide the rest.
 * @param {string} text @param {Element[]} elements
 */
function byText(text, elements) {
  const quoted = /^"(.*)"$/s.exec(text)?.[1];
  const wanted = tidy(quoted ?? text, Infinity);
  const lower = wanted.toLowerCase();
  const squeezed = lower.replaceAll(' ', '');
  const isButton = (/** @type {Element} */ e) => e.matches('input[type=submit], input[type=button], input[type=reset]');
  const mayShow = (/** @type {Element} */ e) =>
    isButton(e) || ((shadowOf(e) ?? e).textContent ?? '').replace(/\s+/g, '').toLowerCase().includes(squeezed);
  const showing = elements
    .filter((e) => !UNRENDERED.has(e.localName) && mayShow(e) && faceOf(e))
    .map((element) => ({ element, text: isButton(element) ? nameOf(element) : textOf(element, Infinity) }))
    .filter((match) => match.text.toLowerCase().includes(lower));
  const parents = new Set(showing.map((match) => parentOf(match.element)));
  const innermost = showing.filter((match) => !parents.has(match.element));
  /** @type {((text: string) => boolean)[]} */
  const tiers = [(t) => t === wanted, (t) => t.toLowerCase() === lower, () => true];
  const best = tiers.slice(0, quoted === undefined ? 3 : 1).map((tier) => innermost.filter((match) => tier(match.text)));
  return [...new Set((best.find((tier) => tier.length > 0) ?? []).map((match) => controlAround(match.element)))];
}

/** A button's caption stands for the button. @param {Element} element */
function controlAround(element) {
  const control = nearest(element, (e) => isControl(e));
  return control && textOf(control) === textOf(element) ? control : element;
}

/** `name[role="button"]`, where either part may be missing. @param {string} selector @param {Element[]} elements */
function byAria(selector, elements) {
  /** @type {Record<string, string>} */
  const wanted = {};
  const name = selector.replace(/\[\s*(\w+)\s*=\s*(["'])(.*?)\2\s*\]/g, (_, key, _quote, value) => {
    wanted[key] = value;
    return '';
  });
  const wantedName = tidy(wanted.name ?? name);
  const role = wanted.role === 'image' ? 'img' : wanted.role === 'generic' ? '' : wanted.role;
  const found = elements.filter((e) => (role === undefined || roleOf(e) === role) && (!wantedName || nameOf(e) === wantedName));
  // A cell or heading takes its name from the link inside it, which is the one meant.
  return wantedName ? found.filter((outer) => !found.some((inner) => inner !== outer && holds(outer, inner))) : found;
}

/** A CSS selector, `xpath=...` or `text=...`. @param {string} selector */
export function select(selector) {
  if (selector.startsWith('xpath=')) return byXPath(selector.slice(6), document);
  if (selector.startsWith('text=')) return byText(selector.slice(5), queryAll('*'));
  return queryAll(selector.replace(/^css=/, ''));
}

/** Each selector of a chain is looked for inside the matches of the one before, or their shadow roots. @param {string[]} chain */
export function selectChain(chain) {
  /** @type {(Document | Element)[]} */
  let scopes = [document];
  for (const part of chain) scopes = [...new Set(scopes.flatMap((scope) => selectPart(part, scope)))];
  return /** @type {Element[]} */ (scopes);
}

/** @param {string} part @param {Document | Element} scope */
function selectPart(part, scope) {
  const [, kind, rest] = /^(?:(aria|xpath|pierce|text)\/)?(.*)$/s.exec(part) ?? [];
  const shadow = scope instanceof Element ? shadowOf(scope) : null;
  const deep = (/** @type {string} */ css) =>
    allRoots().flatMap((root) => [...root.querySelectorAll(css)]).filter((e) => scope instanceof Document || (e !== scope && holds(scope, e)));
  if (kind === 'aria') return byAria(rest, deep('*'));
  if (kind === 'text') return byText(rest, deep('*'));
  if (kind === 'pierce') return deep(rest);
  if (kind === 'xpath') return byXPath(rest, shadow?.firstElementChild ?? scope);
  return [...(shadow?.querySelectorAll(rest) ?? []), ...scope.querySelectorAll(rest)];
}

/** A few words that tell an element from others, for messages. @param {Element} element */
export function brief(element) {
  const id = element.getAttribute('id');
  const [className] = element.classList;
  const selector = id ? `#${id}` : element.localName + (className ? `.${className}` : '');
  const words = nameOf(element) || textOf(element, 40);
  return words ? `${selector} "${words}"` : selector;
}

/** What the host needs to judge a selector's matches. @param {Element[]} elements */
export function summarize(elements) {
  const visible = elements.filter(faceOf);
  const listed = (visible.length > 0 ? visible : elements).slice(0, 10);
  return { total: elements.length, visible: visible.length, first: listed.map((e) => [handleOf(e), brief(e)]) };
}
