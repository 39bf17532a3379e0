// The page's structure: a flat list of its visible elements and text, for snapshots and for evidence.

import { isControl, isEditor, nameOf, roleOf, statesOf, textOf, UNRENDERED, valueOf } from './aria.js';
import { rowKey } from './rows.js';
import { frameIdOf } from './frames.js';
import { secretKind } from './secrets.js';
import { childrenOf, elementOf, faceOf, focusedElement, handleOf, rectOf, textBox, tidy } from './tree.js';

/**
 * @typedef {object} OutlineNode
 * @property {number} depth
 * @property {string} role
 * @property {string} name
 * @property {number[]} rect
 * @property {string} [tag]
 * @property {string} [value]
 * @property {string[]} [states]
 * @property {boolean} [interactive]
 * @property {number} [handle] Only in a snapshot, on what a ref can name.
 * @property {string} [frame] The frame that this element holds.
 */

/** Roles whose content is their name, so that their text need not be listed again. */
const SAYS_ITS_TEXT = /^(button|link|heading|checkbox|radio|switch|tab|option|menuitem\w*|tooltip)$/;
/** Roles that only hold others; naming them by content would repeat it. */
const HOLDS_OTHERS = /^(cell|gridcell|columnheader|rowheader)$/;
/** Named containers that are not places to act on. */
const LANDMARKS = /^(navigation|main|form|search|banner|contentinfo|complementary|table|dialog|alertdialog|iframe|heading)$/;
const MAX_OPTIONS = 50;

/** What each element was when a snapshot gave it a ref. @type {WeakMap<Element, {name: string, row: string}>} */
const asSnapshotted = new WeakMap();

/**
 * @param {'none' | 'handles' | 'refs'} naming Whether elements get handles, and whether those will be a snapshot's refs.
 * @param {number} budget How many nodes to list before keeping only those in the viewport.
 */
export function outline(naming, budget) {
  /** @type {OutlineNode[]} */
  const nodes = [];
  const focused = focusedElement();
  const [width, height] = [innerWidth, innerHeight];
  let truncated = false;

  const overBudget = (/** @type {DOMRect} */ box) => {
    const outside = nodes.length >= budget && (box.bottom < 0 || box.right < 0 || box.top > height || box.left > width);
    truncated ||= outside;
    return outside;
  };

  /** @param {Element} element @param {number} depth @param {boolean} said @param {boolean} pointer */
  const visit = (element, depth, said, pointer) => {
    if (UNRENDERED.has(element.localName)) return;
    const style = getComputedStyle(element);
    if (style.display === 'none' && !(element instanceof HTMLInputElement)) return;
    if (nodes.length >= budget && !element.firstElementChild && overBudget(element.getBoundingClientRect())) return;
    const clickable = style.cursor === 'pointer';
    const node = nodeFor(element, depth, clickable && !pointer && !said);
    if (node && (node.frame || !overBudget(new DOMRect(...node.rect)))) {
      if (element === focused) node.states = [...(node.states ?? []), 'focused'];
      if (naming !== 'none' && (node.interactive || (node.name && !LANDMARKS.test(node.role) && element.localName !== 'img'))) {
        node.handle = handleOf(element);
        if (naming === 'refs') asSnapshotted.set(element, { name: node.name, row: rowKey(element) });
      }
      nodes.push(node);
      depth++;
      if (element instanceof HTMLSelectElement) nodes.push(...optionsOf(element, depth, node.rect));
      const named = SAYS_ITS_TEXT.test(node.role) || node.role === 'generic';
      said ||= named && !node.name.endsWith('…') && !element.matches('[aria-label], [aria-labelledby]');
    }
    if (element.matches('select, textarea, iframe') || (isEditor(element) && secretKind(element))) return;
    const textShown = !said && style.visibility === 'visible' && !element.matches('details:not([open])') && !isEditor(element);
    for (const child of childrenOf(element)) {
      if (child instanceof Element) {
        if (!element.matches('details:not([open])') || child.localName === 'summary') visit(child, depth, said, clickable);
      } else if (textShown && child instanceof Text && child.data.trim()) {
        const box = textBox(child);
        if (box.width > 0 && !overBudget(box)) nodes.push({ depth, role: 'text', name: tidy(child.data, 2000), rect: rectOf(box) });
      }
    }
  };
  const top = document.body ?? document.documentElement;
  if (top) visit(top, 0, false, false);
  return { nodes, truncated };
}

/**
 * The node for an element that means something to a person, or null for a mere wrapper.
 * @param {Element} element @param {number} depth @param {boolean} clickable
 * @returns {OutlineNode | null}
 */
function nodeFor(element, depth, clickable) {
  const role = roleOf(element);
  const handled = !role || !LANDMARKS.test(role);
  const interactive =
    isControl(element, role) ||
    (handled && !(element instanceof HTMLLabelElement && element.control) &&
      (clickable || element.matches('[onclick], [ondblclick], [ondrop], [draggable=true], [tabindex]:not([tabindex^="-"])')));
  if (!role && !interactive && !element.hasAttribute('aria-label')) return null;
  const face = faceOf(element);
  if (!face) return null;
  const name = (HOLDS_OTHERS.test(role) && !interactive ? '' : nameOf(element)) ||
    (interactive && !isControl(element, role) ? textOf(element, 100) : '');
  /** @type {OutlineNode} */
  const node = { depth, role: role || 'generic', name, tag: element.localName, rect: rectOf(face.getBoundingClientRect()) };
  const states = statesOf(element);
  const value = role === 'link' ? element.getAttribute('href') : valueOf(element);
  if (role !== 'link' && value !== null && secretKind(element)) states.push(...(value ? ['secret', 'filled'] : ['secret']));
  else if (value) node.value = tidy(value, 2000);
  if (states.length > 0) node.states = states;
  if (interactive) node.interactive = true;
  if (element.matches('iframe, frame, object, embed')) node.frame = frameIdOf(element);
  return node;
}

/** @param {HTMLSelectElement} select @param {number} depth @param {number[]} rect @returns {OutlineNode[]} */
function optionsOf(select, depth, rect) {
  const options = [...select.options].slice(0, MAX_OPTIONS);
  return options.map((option) => ({ depth, role: 'option', tag: 'option', name: tidy(option.label), rect }));
}

/** @param {Element} element */
function identityOf(element) {
  return { name: nameOf(element) || (isControl(element) ? '' : textOf(element, 100)), row: rowKey(element) };
}

/**
 * Why a ref no longer means what its snapshot showed, or null. Frameworks reuse a node for another row or label.
 * @param {number} handle
 * @param {boolean} acted Whether the ref was used since, which may have changed its own label.
 */
export function refChange(handle, acted) {
  const element = elementOf(handle);
  const [was, now] = [asSnapshotted.get(element), identityOf(element)];
  if (!was) return null;
  if (was.row !== now.row) return 'its row now shows something else';
  const relabelled = was.name && was.name !== now.name && !(acted && !element.closest('tr, li, [role=row], [role=listitem]'));
  return relabelled ? `it now reads "${now.name}"` : null;
}
