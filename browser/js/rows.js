// Which record an element belongs to: its table row, list item or card, however the page marks that up.

import { isControl, isEditor, UNRENDERED } from './aria.js';
import { secretKind } from './secrets.js';
import { childrenOf, labelsOf, nearest, parentOf, queryAll, remembered, tidy } from './tree.js';

const ROWS = 'tr, li, article, [role=row], [role=listitem], [role=article], [role=treeitem]';
const BOUNDS = 'body, main, dialog, [role=main], [role=dialog], [role=alertdialog]';
const FIELDS = 'input:not([type=hidden], [type=submit], [type=button]), select, textarea';
/** Tags that style a part of a phrase, and do not start another. */
const EMPHASIS = new Set(['b', 'i', 'em', 'strong', 'mark', 'u', 'code', 'sub', 'sup', 'bdi', 'wbr', 'slot']);
const MOST_RUNS = 16;

/** @typedef {{text: string, control: Element | null}} Run A phrase, and the control or label that it is part of. */

/**
 * The first visible phrases among some nodes.
 * @param {Node[]} nodes
 * @param {(element: Element) => boolean} skip
 */
export function runsOf(nodes, skip = () => false) {
  /** @type {Run[]} */
  const runs = [];
  let open = false;
  const visit = (/** @type {Node} */ node, /** @type {Element | null} */ control) => {
    if (node instanceof Text) {
      if (open) runs[runs.length - 1].text += node.data;
      else if ((open = node.data.trim() !== '')) runs.push({ text: node.data, control });
    }
    if (!(node instanceof Element) || runs.length > MOST_RUNS || UNRENDERED.has(node.localName) || skip(node)) return;
    if (node.matches('select, textarea') || isEditor(node) || getComputedStyle(node).display === 'none') return;
    const owner = control ?? (node.localName === 'label' || isControl(node) ? node : null);
    // "Order <span>12</span>" is one phrase.
    const isNumber = open && node.localName === 'span' && node.previousSibling instanceof Text && /^\d+$/.test(node.textContent);
    const continues = owner === control && (EMPHASIS.has(node.localName) || isNumber);
    open &&= continues;
    const picture = node.localName === 'img' && node.getAttribute('alt');
    if (picture) runs.push({ text: picture, control: owner });
    for (const child of childrenOf(node)) visit(child, owner);
    open &&= continues;
  };
  for (const node of nodes) visit(node, null);
  return runs.slice(0, MOST_RUNS).map(({ text, control }) => ({ text: tidy(text, 120), control }));
}

/** Finds rows during one pass over the page, at a cost that does not grow with their number. */
export class Rows {
  /** @type {Map<string, Map<string, Element[]>>} */ #byTag = new Map();
  /** @type {Map<Element[], Map<Element, number>>} */ #counts = new Map();
  /** @type {Map<Element, Run[]>} */ #runs = new Map();
  /** @type {Map<Node, Map<string, string>>} */ #labels = new Map();

  /** The elements of a tag, by what they say. @param {string} tag */
  index(tag) {
    return remembered(this.#byTag, tag, () => Map.groupBy(queryAll(CSS.escape(tag)), (other) => this.wording(other)));
  }

  /** The elements of its tag that say the same, itself among them, in page order. @param {Element} element */
  namesakes(element) {
    return this.index(element.localName).get(this.wording(element)) ?? [element];
  }

  /** Much cheaper than the accessible name, and as good for telling which elements repeat. @param {Element} element */
  wording(element) {
    const said = element.getAttribute('aria-label') || (element.matches(FIELDS) ? this.#label(element) : wordsIn(element));
    const text = said.replace(/\s+/g, ' ').trim().toLowerCase();
    const markup = ['name', 'type', 'class'].map((name) => element.getAttribute(name)).find(Boolean) ?? '';
    return text || `<${markup.split(' ')[0].replace(/\d+/g, '')}`;
  }

  /** @param {Element} field */
  #label(field) {
    const root = /** @type {Document} */ (field.getRootNode());
    const labels = remembered(this.#labels, root, () => {
      return new Map([...root.querySelectorAll('label[for]')].map((label) => [label.getAttribute('for') ?? '', label.textContent]));
    });
    return labels.get(field.id) || field.closest('label')?.textContent || field.getAttribute('placeholder') || '';
  }

  /** The texts of its row, or none. @param {Element} element */
  row(element) {
    const cells = isRecord(element) ? this.#runsIn(element).map((run) => run.text) : [];
    if (cells.length > 1) return cells;
    const namesakes = this.namesakes(element);
    const counts = remembered(this.#counts, namesakes, countByAncestor);
    // The widest box that it has to itself.
    let own = element;
    for (let up = parentOf(own); up && !up.matches(BOUNDS); up = parentOf(own)) {
      if ((counts.get(up) ?? 1) > 1) break;
      own = up;
      const texts = up.matches(ROWS) ? this.#texts(this.#runsIn(up), element, up) : [];
      if (texts.length > 0) return texts;
    }
    const around = nearest(parentOf(own), (e) => e.matches(ROWS) || e.matches(BOUNDS));
    const repeats = (/** @type {Element} */ other) => counts.has(other) && other.localName === own.localName;
    if (counts.size > 0 && siblingsOf(own, 4).some((other) => repeats(other) && shareClass(own, other))) {
      // A titled section is known by its title, which may be reworded as a record's name may not.
      if (own.matches('fieldset:has(> legend), section:has(> h2, > h3)') && element.matches(FIELDS)) return [];
      const texts = this.#texts(this.#runsIn(own), element, own);
      if (texts.length > 0) return texts;
      const caption = around?.matches(ROWS) ? [] : this.#texts(runsOf(captionOf(own, counts)), element, own);
      if (caption.length > 0) return caption;
    }
    return around?.matches(ROWS) ? this.#texts(this.#runsIn(around), element, around) : [];
  }

  /** The texts in the small box around an element that has no row. @param {Element} element */
  beside(element) {
    for (let up = parentOf(element), depth = 0; up && depth < 3 && !up.matches(BOUNDS); up = parentOf(up), depth++) {
      const runs = this.#runsIn(up);
      if (runs.length > 8 || up.querySelector(FIELDS)) break;
      const texts = runs.filter((run) => !run.control).map((run) => run.text);
      if (texts.length > 0) return texts;
    }
    return [];
  }

  /** @param {Element} box */
  #runsIn(box) {
    return remembered(this.#runs, box, () => runsOf([box]));
  }

  /** A box is a row only if it says more than the element does. @param {Run[]} runs @param {Element} element @param {Element} box */
  #texts(runs, element, box) {
    /** @type {Element[]} */
    const labels = runs.some((run) => run.control?.localName === 'label') ? labelsOf(element) : [];
    const kept = runs.filter((run) => !run.control || !labels.includes(run.control));
    const own = tidy(element.textContent, 2000);
    const others = kept.filter((run) => run.control !== element && (run.control || !own.includes(run.text)));
    const values = others.every((run) => run.control) ? valuesIn(box, element) : [];
    return others.length + values.length > 0 ? [...values, ...kept.map((run) => run.text)] : [];
  }
}

/** Whether the element is itself a row or a card. @param {Element} element */
function isRecord(element) {
  if (!element.firstElementChild || element.matches('button, td, th, form, select')) return false;
  // A board's column holds records, and is not one.
  if (element.querySelector('[draggable=true]')) return false;
  const repeats = (/** @type {Element} */ other) => other.localName === element.localName && other.classList[0] === element.classList[0];
  const fillsRow = element.matches('a:only-child') && element.parentElement?.matches(ROWS);
  return fillsRow || element.matches(`${ROWS}, [role=option], [draggable=true]`) || (element.classList.length > 0 && siblingsOf(element, 1).some(repeats));
}

/** @param {Element} element */
function wordsIn(element) {
  if (element instanceof HTMLInputElement) return element.value;
  const isPhrase = element.matches('a, button, summary, label, [role]') || !element.firstElementChild;
  return isPhrase ? element.textContent.slice(0, 300) : '';
}

/** How many of the visible namesakes each element holds. @param {Element[]} namesakes */
function countByAncestor(namesakes) {
  /** @type {Map<Element, number>} */
  const counts = new Map();
  for (const namesake of namesakes.length > 1 ? namesakes : []) {
    // Above the first two, the exact number does not matter.
    for (let up = /** @type {Element | null} */ (namesake); up && counts.get(up) !== 2; up = parentOf(up)) {
      counts.set(up, (counts.get(up) ?? 0) + 1);
    }
  }
  return counts;
}

/** Up to `reach` siblings on each side, the nearest first. @param {Element} element @param {number} reach */
export function siblingsOf(element, reach) {
  const siblings = [];
  let [before, after] = [element.previousElementSibling, element.nextElementSibling];
  for (let step = 0; step < reach; step++) {
    siblings.push(before, after);
    [before, after] = [before?.previousElementSibling ?? null, after?.nextElementSibling ?? null];
  }
  return siblings.filter((sibling) => sibling !== null);
}

/** @param {Element} a @param {Element} b */
function shareClass(a, b) {
  return a.classList.length === 0 || b.classList.length === 0 || [...a.classList].some((name) => b.classList.contains(name));
}

/**
 * Where records have no box of their own, the nodes between one control and the next.
 * @param {Element} own @param {Map<Element, number>} counts
 */
function captionOf(own, counts) {
  const follows = own.matches('[type=checkbox], [type=radio]');
  const step = (/** @type {Node} */ node) => (follows ? node.nextSibling : node.previousSibling);
  const ends = (/** @type {Node} */ node) => node instanceof Element && (counts.has(node) || node.matches('h1, h2, h3, h4, h5, h6'));
  /** @type {Node[]} */
  const nodes = [];
  for (let node = step(own); node && nodes.length < 8 && !ends(node); node = step(node)) {
    if (node.nodeName === 'BR' && nodes.some((seen) => seen.textContent?.trim())) break;
    nodes.push(node);
  }
  return follows ? nodes : nodes.reverse();
}

/** An editable grid names its records in fields. @param {Element} box @param {Element} element */
function valuesIn(box, element) {
  const fields = /** @type {NodeListOf<HTMLInputElement>} */ (box.querySelectorAll('input:is(:not([type]), [type=text], [type=email])'));
  if (fields.length > 6 || box.matches('form, fieldset, section')) return [];
  return [...fields].filter((field) => field !== element && field.value && !secretKind(field)).map((field) => tidy(field.value, 120));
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
