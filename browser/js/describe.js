// Describes elements as a person would, for fingerprints and for a replay's candidates.

import { CONTROL_ROLES, hasIcon, isControl, isDisabled, labelOf, nameOf, roleOf, textOf, UNRENDERED } from './aria.js';
import { Rows, siblingsOf } from './rows.js';
import { Titles } from './titles.js';
import { faceOf, handleOf, parentOf, queryAll, rectOf, remembered, tidy } from './tree.js';

const ATTRIBUTES = new Set([
  'id', 'name', 'type', 'class', 'href', 'rel', 'alt', 'title', 'placeholder', 'autocomplete', 'for', 'aria-label',
  'data-testid', 'data-test', 'data-test-id', 'data-cy', 'data-qa',
]);
/** As `Fingerprint::NAMESAKES`. */
const NAMESAKES = 4;
const NEIGHBOURS = 2;

/** Remembers, for one pass over the page, what many elements share. */
class Pass {
  /** @type {Map<Element, string>} */ paths = new Map();
  /** @type {Map<Element, string>} */ texts = new Map();
  rows = new Rows();
  titles = new Titles();

  /** @param {Element} element */
  text(element) {
    return remembered(this.texts, element, textOf);
  }

  /** @param {Element} element @returns {string} */
  path(element) {
    if (!this.paths.has(element)) {
      const parent = /** @type {Node} */ (element.parentNode);
      let base = parent instanceof Element ? this.path(parent) : '';
      if (parent instanceof ShadowRoot) base = this.path(parent.host) + '/#shadow-root';
      const counts = new Map();
      for (let child = parent.firstChild; child; child = child.nextSibling) {
        if (!(child instanceof Element)) continue;
        counts.set(child.localName, (counts.get(child.localName) ?? 0) + 1);
        this.paths.set(child, `${base}/${child.localName}[${counts.get(child.localName)}]`);
      }
    }
    return this.paths.get(element) ?? '';
  }

  /** The text on either side of it, or of the nearest ancestor that has some. @param {Element} element */
  nearby(element) {
    for (let box = /** @type {Element | null} */ (element); box && !box.matches('body'); box = parentOf(box)) {
      const loose = [box.previousSibling, box.nextSibling].map((node) => (node instanceof Text ? node.data : ''));
      const shown = siblingsOf(box, 2).filter((other) => !UNRENDERED.has(other.localName) && other.checkVisibility());
      const text = tidy([...loose, ...shown.map((other) => tidy(this.text(other), 80))].join(' '));
      if (text) return text;
    }
    return '';
  }

  /** @param {Element} element */
  describe(element) {
    const role = roleOf(element);
    const text = element.matches('select, textarea, [contenteditable]') ? '' : this.text(element);
    const row = this.rows.row(element);
    return {
      tag: element.localName,
      role,
      name: nameOf(element),
      label: labelOf(element),
      text,
      attributes: attributesOf(element, text),
      disabled: isControl(element, role) && isDisabled(element),
      rect: rectOf((faceOf(element) ?? element).getBoundingClientRect(), scrollX, scrollY),
      path: this.path(element),
      nearby: this.nearby(element),
      context: {
        row,
        beside: row.length > 0 ? [] : this.rows.beside(element),
        ...this.titles.enclosure(parentOf(element)),
        ...this.titles.heading(element),
        language: document.documentElement.getAttribute('lang') ?? '',
      },
    };
  }
}

/** @param {Element} element @param {string} text */
function attributesOf(element, text) {
  const names = element.getAttributeNames().filter((name) => ATTRIBUTES.has(name));
  if (element.matches('button, [type=submit], [type=radio], [type=checkbox]')) names.push('value');
  const values = Object.fromEntries(names.map((name) => [name, tidy(element.getAttribute(name), 300)]));
  // A link within the site reads the same on every host that serves the site.
  if (values.href?.startsWith(location.origin + '/')) values.href = values.href.slice(location.origin.length);
  if (!text) values.icon = iconOf(element);
  if (!element.matches('a[href], button, input') && invitesClick(element)) values.cursor = 'pointer';
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value));
}

/** @param {Element} element */
function invitesClick(element) {
  return element.matches('a, [onclick], [tabindex], [class*=btn], [class*=button]') || getComputedStyle(element).cursor === 'pointer';
}

/** What the picture in an element is called, or a digest of its outline if it has no name. @param {Element} element */
function iconOf(element) {
  const pictures = 'svg, img, [data-icon], i[class], span[class]';
  const icon = element.matches('svg, img, [type=image]') ? element : element.querySelector('svg, img') ?? element.querySelector(pictures);
  if (!icon) return '';
  const use = icon.querySelector('use');
  const source = icon.getAttribute('src') ?? use?.getAttribute('href') ?? use?.getAttribute('xlink:href');
  if (source?.startsWith('data:')) return digest(source);
  if (source) return tidy(/[^/#]*$/.exec(source.split('?')[0])?.[0].replace(/([.-][0-9a-f]{6,})?\.\w+$/, ''), 80);
  const outline = [...icon.querySelectorAll('path')].map((path) => path.getAttribute('d')).join('');
  const name = icon.getAttribute('data-icon') ?? icon.getAttribute('data-testid') ?? icon.getAttribute('class') ?? '';
  return tidy(`${name} ${icon.localName === 'svg' ? digest(outline || icon.innerHTML) : ''}`, 120);
}

/** @param {string} text */
function digest(text) {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return `#${hash >>> 0}`;
}

/** The element, with those that it could be mistaken for. @param {Element} element */
export function fingerprint(element) {
  const pass = new Pass();
  const others = lookAlikes(element, pass.rows).map((other) => pass.describe(other));
  return { element: pass.describe(element), look_alikes: others, icon: hasIcon(element) };
}

/** Its namesakes, its neighbours of the same kind, and other links to where it leads. @param {Element} element @param {Rows} rows */
function lookAlikes(element, rows) {
  const role = roleOf(element);
  const isOther = (/** @type {Element} */ other) => !other.contains(element) && !element.contains(other) && faceOf(other);
  const isKin = (/** @type {Element} */ other) => roleOf(other) === role && isOther(other);
  const namesakes = outwardFrom(element, rows.namesakes(element));
  // A namesake in an identical row is the one that most needs to be known, however far away it is.
  const rowText = (/** @type {Element} */ other) => other.closest('tr, li, [role=row]')?.textContent;
  const own = rowText(element);
  const twins = own ? namesakes.filter((other) => rowText(other) === own) : [];
  const clickable = role === 'button' || role === 'link' ? ['a', 'button'].filter((tag) => tag !== element.localName) : [];
  const page = (/** @type {Element} */ link) => link.getAttribute('href')?.split('?')[0].replace(/^#$/, '');
  const leadsTo = page(element);
  return [
    ...new Set([
      ...first([...new Set([...twins, ...namesakes])], NAMESAKES, isKin),
      ...first(clickable.flatMap((tag) => rows.index(tag).get(rows.wording(element)) ?? []), 1, isOther),
      ...first(leadsTo ? queryAll(`a[href^="${CSS.escape(leadsTo)}"]`) : [], 2, (link) => page(link) === leadsTo && isOther(link)),
      ...first(outwardFrom(element, queryAll(CSS.escape(element.localName))).slice(0, 20), NEIGHBOURS, isKin),
    ]),
  ];
}

/** The others of a list, the nearest to `element` first. @param {Element} element @param {Element[]} list */
function outwardFrom(element, list) {
  const place = list.indexOf(element);
  return list.flatMap((_, index) => [list[place - index - 1], list[place + index + 1]]).filter(Boolean);
}

/** @param {Element[]} list @param {number} count @param {(element: Element) => unknown} wanted */
function first(list, count, wanted) {
  return list.values().filter(wanted).take(count).toArray();
}

/**
 * Visible elements with their handles: all of them, or those with the role and name of `like`.
 * @param {{tag: string, role: string, name: string} | null} like
 */
export function candidates(like) {
  return describeAll((element) => {
    if (!like) return true;
    return roleOf(element) === like.role && (like.role || element.localName === like.tag) && nameOf(element) === like.name;
  });
}

/** What could take the place of an element of this role. Only a control can stand in for one. @param {string} role */
export function standIns(role) {
  return describeAll((element) => !CONTROL_ROLES.has(role) || isControl(element) || invitesClick(element));
}

/** @param {(element: Element) => unknown} wanted */
function describeAll(wanted) {
  const pass = new Pass();
  return queryAll('*')
    .filter((element) => !UNRENDERED.has(element.localName) && wanted(element))
    .filter((element) => faceOf(element) || element.matches('input[type=file]'))
    .map((element) => [handleOf(element), pass.describe(element)]);
}
