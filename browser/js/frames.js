// This document's child frames: which element holds each, and where its content lies.

import { Titles } from './titles.js';
import { isVisible, queryAll, rectOf, tidy } from './tree.js';

/** @type {WeakMap<Element, string>} */
const frameIds = new WeakMap();

/** Only the host can tell which element holds which frame. @param {Element} owner @param {string} id */
export function adoptFrame(owner, id) {
  frameIds.set(owner, id);
}

/** @param {Element} owner */
export function frameIdOf(owner) {
  return frameIds.get(owner);
}

/**
 * How a frame's own coordinates map into this document's viewport, and how this document presents it.
 * @param {Element} element
 */
export function placeOfFrame(element) {
  const owner = /** @type {HTMLElement} */ (element);
  const box = owner.getBoundingClientRect();
  const style = getComputedStyle(owner);
  const [scaleX, scaleY] = [box.width / owner.offsetWidth || 1, box.height / owner.offsetHeight || 1];
  return {
    x: box.x + (owner.clientLeft + parseFloat(style.paddingLeft)) * scaleX || 0,
    y: box.y + (owner.clientTop + parseFloat(style.paddingTop)) * scaleY || 0,
    scale_x: scaleX,
    scale_y: scaleY,
    rect: rectOf(box),
    visible: isVisible(owner),
    identity: frameIdentity(owner),
  };
}

/** @param {Element} owner */
function frameIdentity(owner) {
  const [frames, titles] = [queryAll('iframe, frame'), new Titles()];
  // Numbers in a name or an id are often new at each visit.
  const markup = (/** @type {Element} */ e) =>
    [e.getAttribute('src'), e.getAttribute('title'), `${e.getAttribute('name')} ${e.id}`.replace(/\d+/g, '')].join();
  const { heading } = titles.heading(owner);
  const isTwin = (/** @type {Element} */ other) =>
    other !== owner && markup(other) === markup(owner) && titles.heading(other).heading === heading;
  return {
    name: tidy(owner.getAttribute('name')),
    title: tidy(owner.getAttribute('title') ?? owner.getAttribute('aria-label')),
    id: tidy(owner.getAttribute('id')),
    index: Math.max(0, frames.indexOf(owner)),
    heading,
    twins: frames.filter(isTwin).length,
  };
}
