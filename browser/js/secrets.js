// Which fields hold secrets, and where a secret shows on the page. The host paints over those places.

import { labelOf, valueOf } from './aria.js';
import { allRoots, queryAll, rectOf } from './tree.js';

/** A field stays secret when the page later reveals it. @type {WeakMap<Element, string>} */
const secretFields = new WeakMap();

/** @type {[string, RegExp][]} */
const SECRET_HINTS = [
  ['password', /\b(pass ?(word|phrase|code)|passwd|pwd)\b(?! (hint|reminder|policy|length|expir))/],
  ['otp', /\b(one time (code|pin)|t?otp|[2m]fa|(verification|authentication|authenticator|recovery|backup|sms) code)\b/],
  ['card_number', /\b(cc ?(number|num)|card ?(number|num|no)|(credit|debit) ?card$)\b/],
  ['card_code', /\b(cc csc|cv[vc]2?|csc|security code|card code)\b/],
  ['card_expiry', /\b(cc exp|card expir\w+)\b/],
  ['pin', /\bpin\b(?! ?code)/],
  ['api_key', /\b((api|access|secret|private) ?(key|token)|client secret)\b(?! (name|label|id|description))/],
];

/**
 * The kind of secret that a field takes, or null.
 * @param {Element} element
 */
export function secretKind(element) {
  const known = secretFields.get(element);
  if (known) return known;
  if (!(element instanceof HTMLInputElement) || element.type === 'file' || valueOf(element) === null) return null;
  const hints = ['autocomplete', 'name', 'id', 'aria-label', 'placeholder']
    .map((name) => element.getAttribute(name) ?? '')
    .concat(labelOf(element))
    .map((hint) => hint.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[\W_]+/g, ' ').trim().toLowerCase());
  const masked = element.type === 'password' || getComputedStyle(element).getPropertyValue('-webkit-text-security') !== 'none';
  const hinted = SECRET_HINTS.find(([, pattern]) => hints.some((hint) => pattern.test(hint)))?.[0];
  const kind = element.type === 'password' ? 'password' : (hinted ?? (masked && element.isConnected ? 'password' : null));
  if (kind) secretFields.set(element, kind);
  return kind;
}

/** @param {Element} element */
export function markSecret(element) {
  if (!secretKind(element)) secretFields.set(element, 'secret');
}

/** Hidden fields and meta tags, as names and values. The host decides which are tokens. */
export function hiddenValues() {
  return [...document.querySelectorAll('input[type=hidden][name], meta[name*=csrf i], meta[name*=token i]')]
    .slice(0, 200)
    .map((e) => [e.getAttribute('name') ?? '', e.getAttribute('value') ?? e.getAttribute('content') ?? ''])
    .filter(([, value]) => value.length < 4096 && value.isWellFormed());
}

/**
 * The boxes in which a secret can be read: revealed secret fields, and any text or field that holds a needle.
 * @param {string[]} needles In lower case.
 */
export function exposedSecrets(needles) {
  /** @type {DOMRect[]} */
  const boxes = [];
  const holdsNeedle = (/** @type {string} */ text) => {
    const lower = text.toLowerCase();
    return needles.some((needle) => lower.includes(needle));
  };
  for (const field of queryAll('input:not([type=hidden]), textarea, select, [contenteditable]')) {
    const secret = secretKind(field);
    const value = valueOf(field) ?? '';
    const shown = value || field.getAttribute('placeholder') || field.getAttribute('value') || '';
    if (field.matches('[type=password]') && value) continue;
    if ((secret && value) || holdsNeedle(shown)) boxes.push(field.getBoundingClientRect());
  }
  for (const root of needles.length > 0 ? allRoots() : []) {
    const top = root instanceof Document ? root.documentElement : root;
    if (top && holdsNeedle(top.textContent ?? '')) boxes.push(...boxesOfText(top, needles));
  }
  return boxes.filter((box) => box.width > 0 && box.height > 0).map((box) => rectOf(box));
}

/**
 * Finds needles even where they span elements.
 * @param {Node} top @param {string[]} needles
 */
function boxesOfText(top, needles) {
  /** @type {{node: Text, start: number}[]} */
  const runs = [];
  let text = '';
  const walker = document.createTreeWalker(top, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = /** @type {Text} */ (walker.currentNode);
    runs.push({ node, start: text.length });
    // "İ" is the one character whose lower case is longer, which would shift the offsets.
    text += node.data.replaceAll('İ', 'i').toLowerCase();
  }
  /** @type {DOMRect[]} */
  const boxes = [];
  for (const needle of needles) {
    let run = 0;
    for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + needle.length)) {
      const range = new Range();
      while (runs[run].start + runs[run].node.length <= at) run++;
      range.setStart(runs[run].node, at - runs[run].start);
      while (runs[run].start + runs[run].node.length < at + needle.length) run++;
      range.setEnd(runs[run].node, at + needle.length - runs[run].start);
      boxes.push(...range.getClientRects());
    }
  }
  return boxes;
}
