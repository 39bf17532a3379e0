// The controls whose list or picker the browser draws outside the page, where a remote person cannot see it.

import { frameIdOf } from './frames.js';
import { secretKind } from './secrets.js';
import { elementAt, focusedElement, handleOf, nearest, tidy } from './tree.js';

const POPUP_INPUTS = /^(color|date|datetime-local|month|time|week)$/;

/**
 * The control that a press would open, at a point or else under the focus; or the frame to ask instead.
 * @param {{x: number, y: number} | null} point
 */
export function widgetAt(point) {
  const hit = point ? elementAt(point.x, point.y) : focusedElement();
  const frame = hit && frameIdOf(hit);
  if (frame) return { frame };
  const control = hit && nearest(hit, (element) => element.matches('select, input'));
  const widget = control && !control.matches(':disabled') && widgetOf(control);
  return widget ? { handle: handleOf(control), widget } : {};
}

/** @param {Element} control */
function widgetOf(control) {
  if (control instanceof HTMLInputElement) {
    const { type, min, max, readOnly } = control;
    const value = secretKind(control) ? '' : control.value;
    return POPUP_INPUTS.test(type) && !readOnly ? { kind: 'picker', input: type, value, min, max } : null;
  }
  const select = /** @type {HTMLSelectElement} */ (control);
  if (select.multiple || select.size > 1) return null;
  const options = [...select.options].filter((option) => !option.hidden).map((option) => ({
    label: tidy(option.label),
    group: tidy(option.closest('optgroup')?.label),
    disabled: option.matches(':disabled'),
    selected: option.selected && !secretKind(select),
  }));
  return { kind: 'list', options };
}

/** What a copy would take, unless it is in a secret field. */
export function selectedText() {
  const focused = focusedElement();
  return !document.hasFocus() || (focused && secretKind(focused)) ? '' : String(getSelection() ?? '').toWellFormed();
}
