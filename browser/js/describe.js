// Describes elements as a person would, for fingerprints and for a replay's candidates.

import { hasIcon, isControl, labelOf, nameOf, roleOf, textOf, UNRENDERED } from './aria.js';
import { childrenOf, faceOf, handleOf, nearest, parentOf, queryAll, rectOf, tidy } from './tree.js';

const ATTRIBUTES = [
  'id', 'name', 'type', 'class', 'href', 'alt', 'title', 'placeholder', 'autocomplete', 'for', 'src', 'aria-label',
  'data-testid', 'data-test', 'data-test-id', 'data-cy', 'data-qa',
];
const ROWS = 'tr, li, article, [role=row], [role=listitem], [role=article], [role=treeitem]';
const DIALOGS = 'dialog, [role=dialog], [role=alertdialog], [aria-modal=true]';
const GROUPS = 'fieldset, form, section, nav, table, [role=group], [role=radiogroup], [role=region], [role=form]';
const HEADINGS = 'h1, h2, h3, h4, h5, h6, [role=heading]';
const MAX_LOOK_ALIKES = 6;

/** Remembers, for one pass over the page, what many elements share. */
class Pass {
  /** @type {Map<Element, string>} */ paths = new Map();
  /** @type {Map<Element, string>} */ texts = new Map();
  /** @type {Map<Element, {node: Node, text: string}[]>} */ runs = new Map();
  headings = [...document.querySelectorAll(HEADINGS)].filter((heading) => heading.checkVisibility());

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

  /** The last heading before the element, by bisection. @param {Element} element */
  heading(element) {
    const outer = nearest(element, (e) => e.getRootNode() === document) ?? element;
    let [low, high] = [0, this.headings.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const before = this.headings[middle].compareDocumentPosition(outer) & Node.DOCUMENT_POSITION_FOLLOWING;
      [low, high] = before ? [middle + 1, high] : [low, middle];
    }
    return low > 0 ? this.text(this.headings[low - 1]) : '';
  }

  /** @param {Element} element */
  row(element) {
    const row = nearest(parentOf(element), (e) => e.matches(ROWS));
    const runs = row ? remembered(this.runs, row, textRuns) : [];
    return runs.filter((run) => !element.contains(run.node)).map((run) => run.text);
  }

  /** @param {Element} element */
  nearby(element) {
    const own = this.text(element);
    const around = nearest(parentOf(element), (e) => this.text(e).length > own.length + 1 || e === document.body);
    return around ? tidy(this.text(around).replace(own, ' ')) : '';
  }

  /** @param {Element} element */
  describe(element) {
    const role = roleOf(element);
    const dialog = nearest(element, (e) => e.matches(DIALOGS));
    const group = nearest(parentOf(element), (e) => e.matches(GROUPS) && nameOf(e));
    return {
      tag: element.localName,
      role,
      name: nameOf(element, role),
      label: labelOf(element),
      text: element.matches('select, textarea, [contenteditable]') ? '' : this.text(element),
      attributes: attributesOf(element),
      rect: rectOf((faceOf(element) ?? element).getBoundingClientRect(), scrollX, scrollY),
      path: this.path(element),
      nearby: this.nearby(element),
      context: {
        row: this.row(element),
        dialog: dialog ? questionOf(dialog) : '',
        group: group ? nameOf(group) : '',
        heading: this.heading(element),
      },
    };
  }
}

/** @template T @param {Map<Element, T>} known @param {Element} element @param {(element: Element) => T} compute */
function remembered(known, element, compute) {
  if (!known.has(element)) known.set(element, compute(element));
  return /** @type {T} */ (known.get(element));
}

/** @param {Element} element */
function attributesOf(element) {
  const names = element.matches('button, [type=submit], [type=radio], [type=checkbox]') ? [...ATTRIBUTES, 'value'] : ATTRIBUTES;
  return Object.fromEntries(names.map((name) => [name, tidy(element.getAttribute(name), 300)]).filter(([, value]) => value));
}

/** The first visible runs of text in an element. @param {Element} element @param {(element: Element) => boolean} skip */
function textRuns(element, skip = () => false) {
  /** @type {{node: Node, text: string}[]} */
  const runs = [];
  const visit = (/** @type {Node} */ node) => {
    if (runs.length >= 12) return;
    if (node instanceof Text && node.data.trim()) runs.push({ node, text: tidy(node.data, 120) });
    if (!(node instanceof Element) || UNRENDERED.has(node.localName) || skip(node)) return;
    if (!node.matches('select, textarea') && getComputedStyle(node).display !== 'none') childrenOf(node).forEach(visit);
  };
  visit(element);
  return runs;
}

/** A dialog's title and text, less its controls. @param {Element} dialog */
function questionOf(dialog) {
  const texts = textRuns(dialog, isControl).map((run) => run.text);
  return tidy([...new Set([nameOf(dialog), ...texts])].join(' '));
}

/** The first text of the row that holds an element, which tells a reused row from its former self. @param {Element} element */
export function rowKey(element) {
  const row = element.closest(ROWS);
  const walker = row && document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  while (walker?.nextNode()) {
    const text = /** @type {Text} */ (walker.currentNode);
    if (text.data.trim() && !element.contains(text)) return text.data;
  }
  return '';
}

/** @param {Element} element */
export function describe(element) {
  return new Pass().describe(element);
}

/** The element, with the nearest elements of its kind. @param {Element} element */
export function fingerprint(element) {
  const pass = new Pass();
  const role = roleOf(element);
  const kin = [.../** @type {Document} */ (element.getRootNode()).querySelectorAll(CSS.escape(element.localName))];
  const place = kin.indexOf(element);
  const lookAlikes = kin
    .map((other, index) => ({ other, distance: Math.abs(index - place) }))
    .slice(Math.max(0, place - 20), place + 21)
    .filter(({ other }) => other !== element && roleOf(other) === role && faceOf(other))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MAX_LOOK_ALIKES);
  return { element: pass.describe(element), look_alikes: lookAlikes.map(({ other }) => pass.describe(other)), icon: hasIcon(element) };
}

/**
 * Visible elements with their handles: all of them, or those with the role and name of `like`.
 * @param {{tag: string, role: string, name: string} | null} like
 */
export function candidates(like) {
  const pass = new Pass();
  const alike = (/** @type {Element} */ element) =>
    !like || (roleOf(element) === like.role && (like.role || element.localName === like.tag) && nameOf(element) === like.name);
  return queryAll('*')
    .filter((element) => !UNRENDERED.has(element.localName) && alike(element))
    .filter((element) => faceOf(element) || element.matches('input[type=file]'))
    .map((element) => [handleOf(element), pass.describe(element)]);
}
