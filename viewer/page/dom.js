// Small helpers for building the page. Text from the session only ever becomes text nodes.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {[x: number, y: number, width: number, height: number]} Rect
 * @typedef {{width: number, height: number}} Viewport
 * @typedef {{shape: 'stroke', points: Point[]} | {shape: 'box' | 'element' | 'target' | 'candidate', rect: Rect}} Mark
 */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** A button, input, select or text area. @param {string} id */
export function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {object} properties @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
export function shape(tag, attributes = {}, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}

/** @param {Element} element @param {Record<string, string | number>} attributes */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
}

/** @param {string} name */
export function icon(name) {
  return shape('svg', { 'aria-hidden': 'true' }, shape('use', { href: `#i-${name}` }));
}

/** Leaves the same text alone, so that a screen reader does not repeat it. @param {string} id @param {string} text */
export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** @param {string} id @param {unknown} shown */
export function show(id, shown) {
  byId(id).hidden = !shown;
}

/** @param {string} id @param {() => unknown} submit */
export function onSubmit(id, submit) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
}

/** A box's attributes. @param {Rect} rect */
export function boxOf([x, y, width, height], margin = 0) {
  return { x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin };
}

/** @param {Mark} mark */
export function drawMark(mark) {
  if (mark.shape !== 'stroke') return shape('rect', { class: `mark ${mark.shape}`, rx: 4, ...boxOf(mark.rect, mark.shape === 'box' ? 0 : 3) });
  return shape('polyline', { class: 'mark', points: mark.points.map(({ x, y }) => `${x},${y}`).join(' ') });
}

/** A frame with things drawn on it, in the page's coordinates. @param {string | null} base64 @param {Viewport} viewport @param {Element[]} drawn */
export function picture(base64, { width, height }, drawn) {
  const image = base64 ? [shape('image', { href: `data:image/jpeg;base64,${base64}`, width, height })] : [];
  return shape('svg', { viewBox: `0 0 ${width} ${height}` }, ...image, ...drawn);
}

/** Where an event is in the page that `surface` shows. @param {MouseEvent} event @param {Element} surface @param {Viewport} viewport */
export function pointOn(event, surface, { width, height }) {
  const box = surface.getBoundingClientRect();
  const [x, y] = [((event.clientX - box.x) * width) / box.width, ((event.clientY - box.y) * height) / box.height];
  return { x: Math.round(x * 10) / 10, y: Math.round(y * 10) / 10 };
}

/** Tells the person something, until they close it or something else is told. @param {string} text */
export function tell(text, failed = false) {
  write('message-text', text);
  byId('message').classList.toggle('failed', failed);
  show('message', text);
}
