// The last check before input takes effect. The page can change between aiming and the event's arrival, so the
// first event is inspected before any page listener sees it, and the whole gesture is swallowed if it is astray.

import { reaches } from './aim.js';
import { brief } from './query.js';
import { elementAt, focusedElement, holds } from './tree.js';

const POINTER_EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'];
const KEY_EVENTS = ['keydown', 'keypress', 'beforeinput', 'keyup'];
/** A guard that the host never came back for must not swallow a person's input. */
const GUARD_LIFE_MS = 10_000;

/** @type {{element: Element, pointer: boolean, until: number, astray: string | null} | null} */
let guarded = null;

/** @param {Event} event */
function inspect(event) {
  if (guarded && performance.now() > guarded.until) guarded = null;
  if (!guarded || !event.isTrusted || guarded.pointer !== event instanceof MouseEvent) return;
  if (!guarded.astray) {
    const hit = event instanceof MouseEvent ? elementAt(event.clientX, event.clientY) : focusedElement();
    const { element, pointer } = guarded;
    const arrived = pointer ? reaches(element, hit) : holds(element, hit) || (hit !== null && holds(hit, element) && hit.matches(':read-write'));
    // An event that reaches this document did not go into the frame that was aimed at.
    if (arrived && !element.matches('iframe, frame')) {
      guarded = null;
      return;
    }
    guarded.astray = `${pointer ? 'covered by' : 'losing the focus to'} ${hit ? brief(hit) : 'nothing'}`;
  }
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Called before the page's own scripts, so as to come first, and again when arming, since `document.open` drops listeners. */
export function listenForInput() {
  for (const type of [...POINTER_EVENTS, ...KEY_EVENTS]) addEventListener(type, inspect, { capture: true, passive: false });
}

/** @param {Element} element @param {boolean} pointer */
export function arm(element, pointer) {
  listenForInput();
  guarded = { element, pointer, until: performance.now() + GUARD_LIFE_MS, astray: null };
}

/** Ends the guard. Returns why the input was swallowed, or null if it was not. */
export function disarm() {
  const astray = guarded?.astray ?? null;
  guarded = null;
  return astray;
}
