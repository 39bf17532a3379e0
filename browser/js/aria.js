// Roles, accessible names and states, after HTML-AAM and AccName. A test holds them to Chromium's own.

import { childrenOf, labelsOf, nearest, once, tidy } from './tree.js';

/** @type {Record<string, string>} */
const TAG_ROLES = {
  article: 'article', aside: 'complementary', button: 'button', details: 'group', dialog: 'dialog', fieldset: 'group',
  figure: 'figure', form: 'form', frame: 'iframe', h1: 'heading', h2: 'heading', h3: 'heading', h4: 'heading',
  h5: 'heading', h6: 'heading', iframe: 'iframe', li: 'listitem', main: 'main', menu: 'list', meter: 'meter',
  nav: 'navigation', ol: 'list', optgroup: 'group', option: 'option', output: 'status', progress: 'progressbar',
  search: 'search', summary: 'button', table: 'table', td: 'cell', textarea: 'textbox', tr: 'row', ul: 'list',
  canvas: 'canvas', video: 'video',
};
/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: 'button', checkbox: 'checkbox', file: 'button', hidden: '', image: 'button', number: 'spinbutton',
  radio: 'radio', range: 'slider', reset: 'button', search: 'searchbox', submit: 'button',
};
export const CONTROL_ROLES = new Set([
  'button', 'checkbox', 'combobox', 'link', 'listbox', 'menuitem', 'menuitemcheckbox', 'menuitemradio', 'option',
  'radio', 'searchbox', 'slider', 'spinbutton', 'switch', 'tab', 'textbox', 'treeitem',
]);
const NAMED_BY_CONTENT = new Set([
  'button', 'cell', 'checkbox', 'columnheader', 'gridcell', 'heading', 'link', 'menuitem', 'menuitemcheckbox',
  'menuitemradio', 'option', 'radio', 'rowheader', 'switch', 'tab', 'tooltip', 'treeitem',
]);
/** @type {Record<string, string>} */
const CAPTIONS = { fieldset: 'legend', figure: 'figcaption', svg: 'title', table: 'caption' };
export const UNRENDERED = new Set(['script', 'style', 'noscript', 'template', 'head', 'datalist', 'title', 'desc']);

/** @param {Element} element @returns {string} */
export function roleOf(element) {
  const given = element.getAttribute('role')?.trim().split(/\s+/)[0];
  if (given && given !== 'none' && given !== 'presentation') return given === 'image' ? 'img' : given;
  if (given && !element.matches('a[href], button, input, select, textarea')) return '';
  if (element instanceof HTMLInputElement) {
    return INPUT_ROLES[element.type] ?? (element.hasAttribute('list') ? 'combobox' : 'textbox');
  }
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  switch (element.localName) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') ? 'link' : '';
    case 'img':
      return element.getAttribute('alt') === '' ? '' : 'img';
    case 'th':
      return element.matches('[scope=row], tr:has(> td) > :not([scope=col])') ? 'rowheader' : 'columnheader';
    case 'section':
      return element.matches('[aria-label], [aria-labelledby]') ? 'region' : '';
    case 'header':
    case 'footer':
      if (element.closest('article, aside, main, nav, section')) return '';
      return element.localName === 'header' ? 'banner' : 'contentinfo';
    default:
      return isEditor(element) ? 'textbox' : (TAG_ROLES[element.localName] ?? '');
  }
}

/** The root of a rich-text editor. @param {Element} element */
export function isEditor(element) {
  return element.hasAttribute('contenteditable') && /** @type {HTMLElement} */ (element).isContentEditable;
}

/** Whether the element is a control by its role. @param {Element} element */
export function isControl(element, role = roleOf(element)) {
  return CONTROL_ROLES.has(role);
}

/** @param {Element} element */
export function isDisabled(element) {
  return element.matches(':disabled') || nearest(element, (e) => e.getAttribute('aria-disabled') === 'true') !== null;
}

/** True or false for what can be checked, else null. @param {Element} element */
export function checkedOf(element) {
  if (element instanceof HTMLInputElement && ['checkbox', 'radio'].includes(element.type)) return element.checked;
  const state = element.getAttribute('aria-checked');
  if (state) return state === 'true';
  return /checkbox|radio$|switch/.test(element.getAttribute('role') ?? '') ? false : null;
}

/** What a field holds, or null for any other element. @param {Element} element */
export function valueOf(element) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map((o) => tidy(o.label)).join(', ');
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLInputElement) {
    if (element.type === 'file') return [...(element.files ?? [])].map((file) => file.name).join(', ');
    return ['button', 'checkbox', 'radio'].includes(INPUT_ROLES[element.type]) ? null : element.value;
  }
  return isEditor(element) ? /** @type {HTMLElement} */ (element).innerText.replace(/\n$/, '') : null;
}

/** @param {Element} element @returns {string[]} */
export function statesOf(element) {
  const states = [];
  if (checkedOf(element)) states.push('checked');
  if (element.matches(':disabled, [aria-disabled=true]')) states.push('disabled');
  if (!element.hasAttributes()) return states;
  if (element.getAttribute('aria-expanded') === 'false') states.push('collapsed');
  for (const state of ['expanded', 'selected', 'pressed', 'invalid', 'busy']) {
    if (element.getAttribute('aria-' + state) === 'true') states.push(state);
  }
  for (const state of ['required', 'readonly']) if (element.hasAttribute(state)) states.push(state);
  return states;
}

/** The text of a field's labels. @param {Element} element */
export function labelOf(element) {
  return once(readLabels, element);
}

/** @param {Element} element */
function readLabels(element) {
  return tidy(labelsOf(element).map((label) => contentOf(label, element, true)).join(' '));
}

/** The accessible name. @param {Element} element */
export function nameOf(element) {
  return once(computeName, element);
}

/** @param {Element} element @returns {string} */
function computeName(element) {
  return (
    tidy(labelledBy(element)) ||
    tidy(element.getAttribute('aria-label')) ||
    tidy(nativeName(element)) ||
    (NAMED_BY_CONTENT.has(roleOf(element)) ? tidy(contentOf(element, null, true)) : '') ||
    tidy(element.getAttribute('title') || element.getAttribute('placeholder') || element.getAttribute('aria-placeholder'))
  );
}

/** The text that a person sees inside an element. Fields' values are left out. @param {Element} element */
export function textOf(element, limit = 200) {
  return tidy(contentOf(element, null, false, limit), limit);
}

/** @param {Element} element */
function labelledBy(element) {
  const ids = element.getAttribute('aria-labelledby');
  if (!ids) return '';
  const root = /** @type {Document} */ (element.getRootNode());
  const sources = ids.split(/\s+/).flatMap((id) => root.getElementById(id) ?? []);
  const text = (/** @type {Element} */ source) =>
    source.getAttribute('aria-label') || (source.checkVisibility() ? contentOf(source, null, true) : source.textContent);
  return sources.map(text).join(' ');
}

/** @param {Element} element */
function nativeName(element) {
  const label = 'labels' in element && labelOf(element);
  if (label) return label;
  if (element instanceof HTMLInputElement) {
    if (element.type === 'image') return element.alt || element.value || 'Submit';
    if (element.type === 'file') return 'Choose File';
    const fallback = { submit: 'Submit', reset: 'Reset', button: '' }[element.type];
    return fallback === undefined ? '' : element.value || fallback;
  }
  if (element instanceof HTMLOptionElement || element instanceof HTMLOptGroupElement) return element.label;
  const caption = CAPTIONS[element.localName];
  return caption ? element.querySelector(':scope > ' + caption)?.textContent : element.getAttribute('alt');
}

/**
 * The text inside an element, up to about `limit` characters.
 * @param {Element} element
 * @param {Element | null} skip The field that a label is being read for.
 * @param {boolean} spoken Whether to read it as a screen reader does, with alternative texts and generated content.
 * @returns {string}
 */
function contentOf(element, skip, spoken, limit = 200) {
  let text = spoken ? generated(element, '::before') : '';
  for (const child of childrenOf(element)) {
    if (text.length > limit && (text = text.replace(/\s+/g, ' ')).length > limit + 1) break;
    if (child instanceof Text) text += child.data;
    if (!(child instanceof Element) || child === skip || UNRENDERED.has(child.localName)) continue;
    if (child.matches('input, select, textarea, iframe') || isEditor(child)) continue;
    if (spoken && child.getAttribute('aria-hidden') === 'true') continue;
    const { display, visibility } = getComputedStyle(child);
    if (display === 'none' || visibility !== 'visible') continue;
    const alternative = spoken && (child.getAttribute('aria-label') || (child.matches('img, svg') && nameOf(child)));
    const inner = alternative || contentOf(child, skip, spoken, limit);
    const inline = (display === 'inline' || display === 'contents') && child.localName !== 'br' && !alternative;
    text += inline ? inner : ` ${inner} `;
  }
  return spoken ? text + generated(element, '::after') : text;
}

/** A pseudo-element's text, less the private characters of icon fonts. @param {Element} element @param {string} pseudo */
function generated(element, pseudo) {
  const quoted = /"((?:[^"\\]|\\.)*)"$/.exec(getComputedStyle(element, pseudo).content);
  return quoted ? quoted[1].replace(/\\[0-9a-f]+ ?|\p{Co}/gu, '') : '';
}

/** Whether such a character is drawn in an element or its labels, and not hidden from screen readers. @param {Element} element */
export function hasIcon(element) {
  const parts = [element, ...labelsOf(element)].flatMap((part) => [part, ...part.querySelectorAll(':not([aria-hidden=true])')]);
  return parts.slice(0, 12).some((part) => ['::before', '::after'].some((pseudo) => /\p{Co}/u.test(getComputedStyle(part, pseudo).content)));
}
