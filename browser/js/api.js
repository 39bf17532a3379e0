// What the host may ask. This runs in an isolated world of every frame, where the page's scripts cannot reach it.
// It answers questions; the host owns retries and deadlines.

import { aim, frameCover } from './aim.js';
import { checkedOf, textOf, valueOf } from './aria.js';
import { watch } from './capture.js';
import { catchUp, chosenBytes, chosenFile, watchChooser } from './capture-keys.js';
import { elementsMatch, showsText, validationErrors, watchValidation } from './checks.js';
import { candidates, fingerprint, standIns } from './describe.js';
import { chooseOptions, fieldOf, findOptions, focusOn, scrollBox, setPicker, traitsOf } from './fields.js';
import { adoptFrame, frameIdOf, placeOfFrame } from './frames.js';
import { arm, disarm, listenForInput } from './guard.js';
import { outline, refChange } from './outline.js';
import { select, selectChain, summarize } from './query.js';
import { activity, beginAction, mayChange, nextFrame, pendingWork, watchChanges } from './quiet.js';
import { exposedSecrets, hiddenValues, markSecret, secretKind } from './secrets.js';
import { adoptRoot, elementOf, focusedElement, handleOf, knownClosedRoots, liveElement, possibleHosts, rectOf } from './tree.js';
import { selectedText, widgetAt } from './widgets.js';

/**
 * Lets the host name the element by its handle.
 * @template {unknown[]} A @template R
 * @param {(element: Element, ...rest: A) => R} answer
 * @returns {(handle: number, ...rest: A) => R}
 */
function byHandle(answer) {
  return (handle, ...rest) => answer(elementOf(handle), ...rest);
}

/**
 * Everything that the host needs before it acts on an element, in one round trip.
 * @param {Element} given
 * @param {import('./aim.js').Needs & {field: boolean, visible: boolean}} needs
 */
async function prepare(given, needs) {
  const element = needs.field ? fieldOf(given) : given;
  const traits = traitsOf(element);
  // A file input takes its files even when it is hidden, as it usually is.
  const unseen = !needs.visible && (traits.kind === 'file' || !needs.field);
  const anywhere = { rect: rectOf(element.getBoundingClientRect()), point: null, scrolled: false };
  const aimed = unseen ? anywhere : await aim(element, needs);
  return 'waiting' in aimed ? aimed : { ...aimed, ...traits, handle: handleOf(element), fingerprint: fingerprint(element) };
}

/** @param {Element} element */
function stateOf(element) {
  return { value: valueOf(element)?.toWellFormed(), checked: checkedOf(element), secret: secretKind(element) !== null };
}

function status(peek = false) {
  return { title: document.title.toWellFormed(), invalid: validationErrors(peek) };
}

/** What the page is still doing or, once it is at rest, what the action has left. @param {number | null} handle */
async function outcome(handle) {
  const pending = await pendingWork();
  if (pending) return { pending };
  const element = handle === null ? undefined : liveElement(handle);
  return { status: status(true), state: element && stateOf(element) };
}

const api = {
  // Finding
  select: (/** @type {string} */ selector) => summarize(select(selector)),
  selectChain: (/** @type {string[]} */ chain) => summarize(selectChain(chain)),
  focused: () => {
    const element = focusedElement();
    return element && element !== document.body ? [handleOf(element), frameIdOf(element) ?? null] : null;
  },
  candidates,
  standIns,
  fingerprint: byHandle(fingerprint),
  textOf: byHandle(textOf),
  outline: (/** @type {'none' | 'handles' | 'refs'} */ naming, /** @type {number} */ budget) => ({ ...outline(naming, budget), hidden: hiddenValues() }),
  refChange,

  // Frames and closed shadow roots
  adoptFrame: (/** @type {Element} */ owner, /** @type {string} */ id) => (adoptFrame(owner, id), handleOf(owner)),
  placeOfFrame: byHandle(placeOfFrame),
  frameCover: byHandle(frameCover),
  adoptRoot,
  knownClosedRoots,
  possibleHosts,

  // Acting
  elementOf,
  prepare: byHandle(prepare),
  beginAction: () => (disarm(), beginAction()),
  arm: byHandle((element) => (beginAction(), arm(element, true))),
  disarm,
  focus: byHandle(async (element, /** @type {'all' | 'end' | 'keep'} */ caret) => {
    beginAction();
    const field = await focusOn(element, caret);
    if (field) arm(field, false);
    return field && stateOf(field);
  }),
  setPicker: byHandle((element, /** @type {string} */ value) => (beginAction(), setPicker(element, value))),
  findOptions: byHandle(findOptions),
  chooseOptions: byHandle((element, /** @type {number[]} */ indexes) => (beginAction(), chooseOptions(element, indexes))),
  scroll: (/** @type {number | null} */ handle, /** @type {number} */ x, /** @type {number} */ y, /** @type {boolean} */ relative) => {
    scrollBox(handle === null ? null : elementOf(handle), x, y, relative);
    return nextFrame().then(nextFrame);
  },

  // Waiting and checking
  nextFrame,
  frameBegun: () => new Promise((resolve) => requestAnimationFrame(() => resolve(null))),
  pendingWork,
  mayChange,
  activity,
  stateOf: byHandle(stateOf),
  status,
  outcome,
  showsText,
  elementsMatch,

  // Capturing other people's input
  watch,
  catchUp,
  watchChooser,
  chosenFile,
  chosenBytes,

  // A person in the viewer
  widgetAt,
  selectedText,

  // Secrets
  markSecret: byHandle(markSecret),
  exposedSecrets,
};

Object.assign(globalThis, { reenact: api });
listenForInput();
watchChanges();
watchValidation();
if ('reenactWatched' in globalThis) watch(true);
