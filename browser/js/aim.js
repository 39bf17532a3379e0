// Whether an element can take an action now, and the point at which it would.

import { isControl, isDisabled } from './aria.js';
import { brief } from './query.js';
import { mayBeMoving, nextFrame } from './quiet.js';
import { elementAt, faceOf, holds, labelsOf, nearest, rectOf } from './tree.js';

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{waiting: string} | {rect: number[], point: Point | null, scrolled: boolean}} Aim
 * @typedef {object} Needs
 * @property {boolean} enabled
 * @property {boolean} editable
 * @property {boolean} pointer Whether the pointer will go there, so that it must be still.
 * @property {boolean} scroll Whether the page may be scrolled to reach it.
 * @property {Point | null} offset
 */

/** Where to try, as fractions of a box, when its centre belongs to something else. */
const FRACTIONS = [0.5, 0.25, 0.75, 0.08, 0.92];
/** A sticky header or footer covers one alignment, but seldom all. @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ['center', 'end', 'start'];

/** @param {Element} element @param {Needs} needs @returns {Promise<Aim>} */
export async function aim(element, needs) {
  const face = faceOf(element);
  if (!face) return { waiting: 'not visible' };
  const unready = unreadiness(element, needs);
  if (unready) return { waiting: unready };
  if (needs.pointer && mayBeMoving(face) && (await moves(face))) return { waiting: 'still moving' };

  const before = face.getBoundingClientRect();
  // Frames scroll their ancestors too, which cannot be seen from inside.
  if (needs.scroll && (window !== top || !inViewport(before))) reveal(face);
  let found = pointOn(element, face, needs.offset);
  for (const block of needs.scroll ? ALIGNMENTS : []) {
    if (!('waiting' in found)) break;
    face.scrollIntoView({ block, inline: 'center', behavior: 'instant' });
    found = pointOn(element, face, needs.offset);
  }
  // A floating label or placeholder often lies over its field, which takes the keyboard all the same.
  if ('waiting' in found && (needs.pointer || !found.cover || !isSmallCover(found.cover, face))) return { waiting: found.waiting };
  const box = face.getBoundingClientRect();
  return { rect: rectOf(box), point: 'waiting' in found ? null : found, scrolled: box.x !== before.x || box.y !== before.y };
}

/** @param {Element} element @param {Needs} needs */
function unreadiness(element, needs) {
  if (needs.enabled && isDisabled(element)) return 'disabled';
  if (needs.editable && element.matches('[readonly], [aria-readonly=true]')) return 'read-only';
  const inert = nearest(element, (e) => e.hasAttribute('inert'));
  if (inert) return `inside ${brief(inert)}, which is inert`;
  const busy = needs.enabled && nearest(element, (e) => e.getAttribute('aria-busy') === 'true');
  return busy ? `busy (aria-busy on ${brief(busy)})` : null;
}

/** @param {Element} element */
async function moves(element) {
  const place = () => String(rectOf(element.getBoundingClientRect()));
  const start = place();
  await nextFrame();
  await nextFrame();
  return place() !== start;
}

/** @param {DOMRect} box */
function inViewport(box) {
  return box.top >= 0 && box.left >= 0 && box.bottom <= innerHeight && box.right <= innerWidth;
}

/** @param {Element} element */
function reveal(element) {
  const { top: y, bottom } = element.getBoundingClientRect();
  // In the middle, what follows it is in view too. Each scroll costs a picture.
  const away = y < 0 || bottom > innerHeight;
  element.scrollIntoView({ block: away ? 'center' : 'nearest', inline: 'nearest', behavior: 'instant' });
}

/** @param {Element} cover @param {Element} face */
function isSmallCover(cover, face) {
  const [over, under] = [cover.getBoundingClientRect(), face.getBoundingClientRect()];
  return over.height <= under.height * 2 && over.width <= under.width * 2;
}

/**
 * Whether input that lands on `hit` goes to `element`.
 * @param {Element} element @param {Element | null} hit
 */
export function reaches(element, hit) {
  if (holds(element, hit)) return true;
  const label = labelsOf(element).find((candidate) => holds(candidate, hit));
  return label !== undefined && !controlBetween(label, hit);
}

/** A link inside a label, or a button inside a card, takes the click for itself. @param {Element} outer @param {Element | null} hit */
function controlBetween(outer, hit) {
  return nearest(hit, (e) => e === outer || isControl(e)) !== outer;
}

/**
 * @param {Element} element @param {Element} face @param {Point | null} offset
 * @returns {Point | {waiting: string, cover: Element | null}}
 */
function pointOn(element, face, offset) {
  /** @type {Element | null} */
  let cover = null;
  /** @type {Point | null} */
  let onInnerControl = null;
  for (const point of pointsOf(face, offset)) {
    const hit = elementAt(point.x, point.y);
    if (!reaches(element, hit)) cover ??= hit;
    else if (hit === element || !holds(element, hit) || !controlBetween(element, hit)) return point;
    else onInnerControl ??= point;
  }
  if (onInnerControl) return onInnerControl;
  if (!cover) return { waiting: 'outside the viewport', cover };
  const named = nearest(cover, (e) => e.hasAttribute('id') || holds(e, element));
  return { waiting: `covered by ${brief(named && !holds(named, element) ? named : cover)}`, cover };
}

/** @param {Element} face @param {Point | null} offset @returns {Generator<Point>} */
function* pointsOf(face, offset) {
  const whole = face.getBoundingClientRect();
  if (offset) yield { x: whole.x + offset.x, y: whole.y + offset.y };
  const range = new Range();
  range.selectNodeContents(face);
  for (const box of [...face.getClientRects(), ...[...range.getClientRects()].slice(0, 3)]) {
    const [left, upper] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - upper];
    if (width <= 0 || height <= 0) continue;
    for (const down of FRACTIONS) for (const across of FRACTIONS) yield { x: left + width * across, y: upper + height * down };
  }
}

/** Why input at a point of this document would not go into a frame, or null. @param {Element} owner @param {Point} point */
export function frameCover(owner, point) {
  const hit = elementAt(point.x, point.y);
  if (hit === owner) return null;
  return hit ? `covered by ${brief(hit)}` : 'outside the viewport';
}
