// Sends the mouse, the keys, pasted text and composed text to the site during a takeover.

import { byId, field, pointOn } from './dom.js';
import { ask, isDriving, on, send, state } from './link.js';
import { openWidget } from './prompts.js';

const BUTTONS = ['left', 'middle', 'right', 'back', 'forward'];
/** What a wheel's line and page come to, in pixels. */
const WHEEL_UNITS = [1, 40, 800];

const canvas = byId('live');
const keys = field('keys');
/** The keys that the site has seen go down, by code. @type {Map<string, object>} */
const down = new Map();
let pressed = false;
let wasDriving = false;

/** @param {string} kind @param {object} fields */
function relay(kind, fields) {
  if (isDriving()) send('drive', { deed: { deed: 'input', input: { kind, ...fields } } });
}

/** For input that may open a drop-down or a picker, which is then ours to draw. @param {string} kind @param {object} fields */
async function relayPress(kind, fields) {
  const widget = await ask('drive', { deed: { deed: 'input', input: { kind, ...fields } } });
  if (widget) openWidget(widget, keys.getBoundingClientRect());
}

/** @param {MouseEvent | KeyboardEvent} event */
function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }) {
  return Number(altKey) + 2 * Number(ctrlKey) + 4 * Number(metaKey) + 8 * Number(shiftKey);
}

/** @param {MouseEvent} event @param {string | undefined} button */
function pointerOf(event, button) {
  const at = pointOn(event, canvas, state.scene.viewport);
  return { at, button, buttons: event.buttons, clicks: event.detail, modifiers: modifiersOf(event) };
}

canvas.onmousedown = (event) => {
  if (!isDriving()) return;
  event.preventDefault();
  // An input method shows its candidates beside the field that has the focus.
  Object.assign(keys.style, { left: `${event.offsetX}px`, top: `${event.offsetY}px` });
  keys.focus({ preventScroll: true });
  pressed = true;
  relayPress('down', pointerOf(event, BUTTONS[event.button]));
};
// A drag goes on, and ends, outside the frame too.
addEventListener('mousemove', (event) => {
  if (pressed || event.target === canvas) relay('move', pointerOf(event, event.buttons & 1 ? 'left' : undefined));
});
addEventListener('mouseup', (event) => {
  if (!pressed) return;
  event.preventDefault();
  pressed = event.buttons !== 0;
  relay('up', pointerOf(event, BUTTONS[event.button]));
});
canvas.oncontextmenu = (event) => isDriving() && event.preventDefault();
canvas.addEventListener('wheel', (event) => {
  if (!isDriving()) return;
  event.preventDefault();
  const unit = WHEEL_UNITS[event.deltaMode];
  relay('wheel', { ...pointerOf(event, undefined), by: { x: event.deltaX * unit, y: event.deltaY * unit } });
}, { passive: false });

/** @param {KeyboardEvent} event */
function keystrokeOf(event) {
  const { key, code, keyCode, location, repeat } = event;
  // Windows reports AltGr as Control and Alt.
  const modifiers = modifiersOf(event) & (event.getModifierState('AltGraph') ? 8 : 15);
  // On a Mac, Option types characters of its own; elsewhere Alt with a letter is a shortcut.
  const command = modifiers & 6 || (modifiers & 1 && code === `Key${key.toUpperCase()}`);
  const typed = key === 'Enter' ? '\r' : Array.from(key).length === 1 ? key : null;
  return { key, code, key_code: keyCode, location, repeat, modifiers, text: command ? null : typed };
}

async function copy() {
  const text = await ask('drive', { deed: { deed: 'copy' } }, true);
  if (text) await navigator.clipboard.writeText(text);
}

/** @param {KeyboardEvent} event */
export function forwardKey(event) {
  const chord = (event.ctrlKey || event.metaKey) && !event.altKey ? event.key.toLowerCase() : '';
  const composing = event.isComposing || event.keyCode === 229 || event.key === 'Dead';
  // These reach us again as text.
  if (composing || chord === 'v' || (event.shiftKey && event.key === 'Insert')) return;
  event.preventDefault();
  if (event.key === 'F8') return byId(state.you.solo ? 'finish' : 'release').focus();
  if (chord === 'c' || chord === 'x') copy();
  const keystroke = keystrokeOf(event);
  down.set(event.code, keystroke);
  relayPress('key_down', keystroke);
}

keys.onkeydown = forwardKey;
keys.onkeyup = (event) => down.delete(event.code) && relay('key_up', keystrokeOf(event));
// A key that is let go elsewhere would otherwise stay down for the site.
keys.onblur = () => {
  down.forEach((keystroke) => relay('key_up', { ...keystroke, modifiers: 0 }));
  down.clear();
};
keys.onpaste = (event) => {
  event.preventDefault();
  const text = event.clipboardData?.getData('text/plain');
  if (text) relay('text', { text: text.toWellFormed() });
};
keys.addEventListener('compositionupdate', ({ data }) => relay('compose', { text: data }));
keys.addEventListener('compositionend', ({ data }) => {
  relay(data ? 'text' : 'compose', { text: data });
  keys.value = '';
});
// Text that came with no key, as from an emoji picker or dictation.
keys.addEventListener('input', (event) => {
  const { isComposing, inputType, data } = /** @type {InputEvent} */ (event);
  if (isComposing) return;
  if (inputType === 'insertText' && data) relay('text', { text: data });
  keys.value = '';
});

on('state', () => {
  keys.disabled = !isDriving();
  if (isDriving() && !wasDriving && !document.activeElement?.matches('input')) keys.focus({ preventScroll: true });
  wasDriving = isDriving();
});
