// The page as one tree: through shadow roots and slots, with handles by which the host names elements.
// A form's fields shadow its properties (`form.id`, `form.children`), so this script reads attributes and siblings.

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elementsByHandle = new Map();
/** @type {WeakMap<Element, number>} */
const handles = new WeakMap();
const collected = new FinalizationRegistry((/** @type {number} */ handle) => elementsByHandle.delete(handle));
let lastHandle = 0;

/** Thrown for a handle whose element has left the document. The host knows this message. */
export const DETACHED = 'reenact: detached';

/** What has been worked out for the question in hand, by the function that did it. @type {Map<Function, Map<any, any>>} */
const workedOut = new Map();

/**
 * `compute(key)`, worked out once until this script next yields, since the page cannot change before then.
 * @template K, T @param {(key: K) => T} compute @param {K} key @returns {T}
 */
export function once(compute, key) {
  if (workedOut.size === 0) void Promise.resolve().then(forget);
  return remembered(remembered(workedOut, compute, () => new Map()), key, compute);
}

/** For when the page's own script may have run without this one yielding. */
export function forget() {
  workedOut.clear();
}

/** @param {Element} element */
export function handleOf(element) {
  let handle = handles.get(element);
  if (handle === undefined) {
    handle = ++lastHandle;
    handles.set(element, handle);
    elementsByHandle.set(handle, new WeakRef(element));
    collected.register(element, handle);
  }
  return handle;
}

/** @param {number} handle */
export function liveElement(handle) {
  const element = elementsByHandle.get(handle)?.deref();
  return element?.isConnected ? element : undefined;
}

/** @param {number} handle */
export function elementOf(handle) {
  const element = liveElement(handle);
  if (!element) throw new Error(DETACHED);
  return element;
}

/** @param {Element} element */
export function shadowOf(element) {
  return element.shadowRoot ?? closedRoots.get(element) ?? null;
}

/**
 * Script cannot reach a closed root, so the host finds it and hands it over.
 * @param {ShadowRoot} root
 */
export function adoptRoot(root) {
  closedRoots.set(root.host, root);
}

/** The document and every shadow root in it. */
export function allRoots() {
  return once(rootsIn, document);
}

/** @param {Document} top */
function rootsIn(top) {
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [top];
  for (const root of roots) {
    const elements = root.querySelectorAll('*');
    for (let i = 0, count = elements.length; i < count; i++) {
      const shadow = shadowOf(elements[i]);
      if (shadow) roots.push(shadow);
    }
  }
  return roots;
}

/** @param {string} selector */
export function queryAll(selector) {
  const found = [];
  for (const root of allRoots()) {
    const elements = root.querySelectorAll(selector);
    for (let i = 0, count = elements.length; i < count; i++) found.push(elements[i]);
  }
  return found;
}

/** Elements that could hold a closed root that is not known yet. */
export function possibleHosts() {
  const allowed = /-|^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$/;
  return queryAll('*').filter((element) => allowed.test(element.localName) && !shadowOf(element));
}

export function knownClosedRoots() {
  return allRoots().filter((root) => root instanceof ShadowRoot && root.mode === 'closed').length;
}

/**
 * The children that are rendered in an element's place.
 * @param {Element} element
 * @returns {Node[]}
 */
export function childrenOf(element) {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length > 0) return assigned;
  }
  const children = [];
  for (let child = (shadowOf(element) ?? element).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/**
 * The element inside which a node is rendered.
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = shadowOf(parent)?.querySelectorAll('slot');
  return (slots && [...slots].find((slot) => slot.assignedNodes().includes(node))) ?? parent;
}

/**
 * The element itself, or its nearest ancestor, that matches.
 * @param {Element | null} element
 * @param {(element: Element) => unknown} matches
 */
export function nearest(element, matches) {
  while (element && !matches(element)) element = parentOf(element);
  return element;
}

/** @param {Element} outer @param {Element | null} inner */
export function holds(outer, inner) {
  return nearest(inner, (element) => element === outer) !== null;
}

/** @param {Element} element @returns {boolean} */
export function isVisible(element) {
  if (element.checkVisibility({ visibilityProperty: true })) {
    const box = element.getBoundingClientRect();
    if (box.width > 0 && box.height > 0) return true;
  } else if (getComputedStyle(element).display !== 'contents') {
    return false;
  }
  // An element with no box of its own still shows what overflows it.
  if (getComputedStyle(element).overflow !== 'visible') return false;
  return childrenOf(element).some((child) => (child instanceof Element ? isVisible(child) : textBox(child).width > 0));
}

/** @param {Node} node */
export function textBox(node) {
  textRange.selectNodeContents(node);
  return textRange.getBoundingClientRect();
}
const textRange = new Range();

/** An element's own `labels` searches the whole document each time. @param {Element} element */
export function labelsOf(element) {
  return once(labelsByControl, /** @type {Document} */ (element.getRootNode())).get(element) ?? [];
}

/** @param {Document} root */
function labelsByControl(root) {
  return Map.groupBy(root.querySelectorAll('label'), (label) => /** @type {Element | null} */ (label.control));
}

/**
 * What a person sees of a control: itself, or the label that stands in for a hidden checkbox, radio or file input.
 * @param {Element} element
 */
export function faceOf(element) {
  return once(findFace, element);
}

/** @param {Element} element */
function findFace(element) {
  if (element instanceof HTMLInputElement && ['checkbox', 'radio', 'file'].includes(element.type)) {
    const box = element.getBoundingClientRect();
    const tucked = box.width <= 1 || box.height <= 1 || box.right + scrollX < 0 || !isVisible(element);
    const label = tucked && labelsOf(element).find(isVisible);
    if (label) return label;
  }
  return isVisible(element) ? element : null;
}

/**
 * The innermost element at a point of the viewport.
 * @param {number} x @param {number} y
 */
export function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  while (element) {
    const inner = shadowOf(element)?.elementFromPoint(x, y);
    if (!inner || inner === element || !holds(element, inner)) break;
    element = inner;
  }
  return element;
}

export function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowOf(element)?.activeElement); ) element = inner;
  return element;
}

/**
 * A box as the host stores it, to a tenth of a pixel.
 * @param {DOMRect} box
 * @returns {[number, number, number, number]}
 */
export function rectOf(box, dx = 0, dy = 0) {
  const round = (/** @type {number} */ value) => Math.round(value * 10) / 10;
  return [round(box.x + dx), round(box.y + dy), round(box.width), round(box.height)];
}

/**
 * Text on one line. A long one is cut between words, so that the start of a secret is not left behind.
 * @param {string | null | undefined} text
 */
export function tidy(text, limit = 200) {
  const line = (text ?? '').replace(/[\s\u200b]+/g, ' ').trim();
  if (line.length <= limit) return line.toWellFormed();
  const cut = line.lastIndexOf(' ', limit);
  return line.slice(0, cut > limit / 2 ? cut : limit).toWellFormed() + '…';
}

/** @template K, T @param {Map<K, T>} known @param {K} key @param {(key: K) => T} compute */
export function remembered(known, key, compute) {
  let value = known.get(key);
  if (value === undefined) known.set(key, (value = compute(key)));
  return value;
}
