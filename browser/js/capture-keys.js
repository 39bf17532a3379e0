// Keys, typing and the values of fields, for `capture.js`.
//
// A page can cause a trusted `input` on a text field with `execCommand`, but never a `keydown` or a `beforeinput`.

import { isEditor, valueOf } from './aria.js';
import { overhear, report, reportStart } from './capture.js';
import { traitsOf } from './fields.js';
import { focusedElement, handleOf, nearest, shadowOf } from './tree.js';

const SILENT_KEYS = /^(Shift|Control|Alt|AltGraph|Meta|OS|Fn|\w+Lock|Dead|Process|Unidentified|Compose|ContextMenu|)$/;
/** The browser acts on these itself, and what it does is recorded instead. */
const BROWSER_KEYS = /^(F5|F6|F11|F12|Browser\w+|Alt\+(ArrowLeft|ArrowRight|Home|d)|(Control|Meta)\+(Shift\+)?([lrtnw\d[\]=+-]|Tab|F5|PageUp|PageDown))$/i;
const CARET_KEYS = /(^|\+)(ArrowLeft|ArrowRight|Home|End|Insert)$|^(Control|Meta)\+(Shift\+)?[acvx]$/i;
const EDITING_KEYS = /(^|\+)(Backspace|Delete)$|^(Control|Meta)\+(Shift\+)?[yz]$/i;
/** A key that is never released, since the focus has left the document, is settled after this long. */
const KEY_PATIENCE_MS = 400;
const CHUNK_BYTES = 4 << 20;

/** `live` while the field's value is still the keyboard's doing. @type {{field: Element, spot: object | null, value: string, live: boolean} | null} */
let typing = null;
/** A key that is a step unless it turns out to type. @type {{event: KeyboardEvent, element: Element | null, value: string | null} | null} */
let doubtfulKey = null;
/** @type {{event: KeyboardEvent, key: string, field: Element, value: string} | null} */
let printingKey = null;
/** The terminals whose unseen keys have been reported as a gap. @type {WeakSet<Element>} */
const terminals = new WeakSet();
/** Whether text went into a closed shadow root that the host has not handed over yet. */
let typedUnseen = false;
/** @type {Element | null} */
let lastInputOn = null;
/** @type {File[][]} */
const chosenFiles = [];

/** The field that takes what is typed into an element, if any. @param {Element | null} element */
export function typedField(element) {
  if (!element || !['text', 'picker'].includes(traitsOf(element).kind)) return null;
  return element.matches('input, textarea') ? element : (nearest(element, isEditor) ?? element);
}

/** @param {Element} field */
function typedValue(field) {
  return valueOf(field) ?? /** @type {HTMLElement} */ (field).innerText;
}

/** @param {Element} field @param {boolean} sure False for a key that the field may yet ignore. */
function noteTyping(field, sure) {
  // A page that empties its field has taken the text, as for a tag, so what follows is another step.
  const afresh = typing?.field === field && typing.value !== '' && typedValue(field) === '';
  if (typing?.field !== field || afresh) {
    settleKey(true);
    typedUnseen = false;
    const value = typedValue(field);
    // The host may close a step at any time, so each edit can open another.
    const spot = reportStart({ kind: 'fill', value }, field, { tentative: !sure, afresh });
    typing = { field, spot, value, live: true };
  } else {
    report('began', { action: { kind: 'fill', value: typing.value }, spot: typing.spot, tentative: !sure });
  }
  const current = typing;
  current.live = true;
  setTimeout(() => {
    reportValue();
    // An editor may draw from its model much later.
    if (field.matches('input, textarea') && sure) current.live = false;
  });
}

/** Reports what the field that is being typed into holds. @param {boolean} evenEmpty */
export function reportValue(evenEmpty = false) {
  if (!typing?.live) return;
  const value = typedValue(typing.field);
  // What the page has taken out of the field was typed all the same.
  if (value === typing.value || (!value && !evenEmpty && typing.field.matches('input, textarea'))) return;
  typing.value = value;
  report('holds', { handle: handleOf(typing.field), value });
}

export function stopTyping() {
  typing = null;
}

/** Reports whatever is still undecided. */
export function catchUp() {
  settleKey();
  reportValue();
  if (!typedUnseen) return;
  typedUnseen = false;
  const field = typedField(focusedElement());
  if (field) noteTyping(field, true);
  else reportStart({ kind: 'gap', reason: 'text was typed into a field that could not be seen', acted: true }, null);
}

/** @param {boolean} typed */
function settleKey(typed = false) {
  if (!doubtfulKey) return;
  const { event, element, value } = doubtfulKey;
  doubtfulKey = null;
  const field = typedField(element);
  const lines = field !== null && !field.matches('input');
  const broke = lines && event.key === 'Enter' && ![value, ''].includes(typedValue(field));
  const withinPicker = field && event.key === 'Tab' && traitsOf(field).kind === 'picker' && focusedElement() === field;
  const movedCaret = lines && /^(Arrow|Page)/.test(event.key) && !event.defaultPrevented;
  report('ended', { stands: !(typed || broke || withinPicker || movedCaret) });
  if (broke && !typed) noteTyping(field, true);
}

/** A character that the page kept from its field may have ended a tag, or gone to a terminal. */
function noteTakenKey() {
  if (!printingKey) return;
  const { event, key, field, value } = printingKey;
  printingKey = null;
  if (!event.defaultPrevented || typedValue(field) !== '' || traitsOf(field).secret) return;
  if (value !== '') {
    reportStart({ kind: 'press', key }, field, { afresh: true });
  } else if (!field.checkVisibility({ opacityProperty: true }) && !terminals.has(field)) {
    // There is no telling which of a terminal's keys are a password.
    terminals.add(field);
    reportStart({ kind: 'gap', reason: 'keys were typed into a field that keeps no text', acted: true }, null);
  }
}

/** @param {KeyboardEvent | MouseEvent} event */
export function modifiersOf(event) {
  return ['Alt', 'Control', 'Meta', 'Shift'].filter((name) => event.getModifierState(name));
}

/** @param {KeyboardEvent} event */
export function onKeyDown(event) {
  if (event.isComposing || event.keyCode === 229 || SILENT_KEYS.test(event.key)) return;
  const character = [...event.key].length === 1;
  const prints = character && (event.getModifierState('AltGraph') || (event.ctrlKey ? event.altKey : !event.metaKey));
  const held = modifiersOf(event).filter((name) => !(prints && name === 'Shift'));
  const key = [...held, event.key === ' ' ? 'Space' : event.key].join('+');
  const element = focusedElement() === document.body ? null : focusedElement();
  const field = typedField(element);
  settleKey();
  noteTakenKey();
  if (field && (prints || (EDITING_KEYS.test(key) && typedValue(field)))) {
    printingKey = prints && field.matches('input, textarea') ? { event, key, field, value: typedValue(field) } : null;
    return noteTyping(field, false);
  }
  if (BROWSER_KEYS.test(key) || (field && CARET_KEYS.test(key))) return;
  if (element instanceof HTMLSelectElement && event.key !== 'Tab') return;
  if (typedUnseen && (prints || EDITING_KEYS.test(key) || CARET_KEYS.test(key))) return;
  catchUp();
  reportStart({ kind: 'press', key }, element, { tentative: true });
  const mine = (doubtfulKey = { event, element, value: field && typedValue(field) });
  setTimeout(() => doubtfulKey === mine && settleKey(), KEY_PATIENCE_MS);
}

/** @param {KeyboardEvent} event */
export function onKeyUp(event) {
  if (doubtfulKey?.event.code === event.code) settleKey();
  noteTakenKey();
  reportValue();
  if (typing?.field.matches('input, textarea')) typing.live = false;
}

/** @param {InputEvent} event */
export function onBeforeInput(event) {
  const field = typedField(focusedElement());
  // Enter submits a single line, and what it does to several is known only afterwards.
  if (/^insert(LineBreak|Paragraph)$/.test(event.inputType) && (doubtfulKey || field?.matches('input'))) return;
  if (field) return noteTyping(field, true);
  settleKey(true);
  typedUnseen = true;
}

/** An editor that takes the clipboard for itself has no `beforeinput`. */
export function onPaste() {
  const field = typedField(focusedElement());
  if (field && !field.matches('input, textarea') && navigator.userActivation.isActive) noteTyping(field, false);
}

/** @param {Event} event */
export function onInput(event) {
  const origin = /** @type {Element} */ (event.composedPath()[0]);
  const element = origin instanceof Element && shadowOf(origin) ? focusedElement() : origin;
  // A script may send `input`, `change` or both.
  const repeated = event.type === 'change' && lastInputOn === element;
  lastInputOn = event.type === 'input' ? element : null;
  if (!(element instanceof Element) || repeated) return;
  const [scripted, field] = [!event.isTrusted, typedField(element)];
  if (element instanceof HTMLSelectElement) {
    if (!scripted) catchUp();
    reportStart({ kind: 'select', labels: [...element.selectedOptions].map((option) => option.label.trim()) }, element, { scripted });
  } else if (element instanceof HTMLInputElement && element.files) {
    const files = [...element.files];
    const action = { kind: 'upload', files: files.map(({ name, size }) => ({ name, size })) };
    reportStart(action, element.isConnected ? element : null, { scripted, files: chosenFiles.push(files) - 1 });
  } else if (field && scripted) {
    reportStart({ kind: 'fill', value: typedValue(field) }, field, { scripted });
  } else if (field) {
    // Autofill, a picker and a spinner send a plain event, with no `beforeinput`.
    if (!(event instanceof InputEvent && event.inputType)) noteTyping(field, true);
    if (typing?.field === field) reportValue(true);
  }
}

/** The events of an input that is outside the document, or in a closed root, tell the window nothing. @param {Element} input */
export function watchChooser(input) {
  const root = input.getRootNode();
  if (!input.isConnected) input.addEventListener('input', overhear);
  else if (root instanceof ShadowRoot && root.mode === 'closed') input.addEventListener('input', onInput, { once: true });
}

/** @param {number} choice @param {number} index */
export function chosenFile(choice, index) {
  return chosenFiles[choice][index];
}

/** The next part of a chosen file, in Base64. @param {number} choice @param {number} index @param {number} offset */
export function chosenBytes(choice, index, offset) {
  const reader = new FileReader();
  reader.readAsDataURL(chosenFile(choice, index).slice(offset, offset + CHUNK_BYTES));
  return new Promise((resolve, reject) => {
    reader.addEventListener('load', () => resolve(String(reader.result).split(',')[1] ?? ''));
    reader.addEventListener('error', () => reject(reader.error));
  });
}
