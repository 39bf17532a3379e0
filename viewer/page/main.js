// Starts the page, and gives it its theme and its keys.

import { cancelDrawing } from './annotate.js';
import './bar.js';
import { byId, field, tell } from './dom.js';
import { leaveReview } from './history.js';
import { forwardKey } from './input.js';
import { connect, isDriving, state } from './link.js';
import './prompts.js';

const root = document.documentElement;
root.dataset.theme = localStorage.getItem('theme') ?? '';
byId('theme').onclick = () => {
  const dark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  localStorage.setItem('theme', (root.dataset.theme = dark ? 'light' : 'dark'));
};
byId('message-close').onclick = () => tell('');

// After a click, the keys belong to the shortcuts or to the site again, not to the button.
addEventListener('click', ({ detail }) => {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  if (detail === 0 || !focused.matches('button') || focused.closest('#widget, .asks')) return;
  focused.blur();
  if (isDriving()) byId('keys').focus({ preventScroll: true });
});

/** @param {KeyboardEvent} event @returns {string | undefined} The id of the button that it stands for. */
function shortcut({ key, target }) {
  if (key === ' ' && /** @type {Element} */ (target).matches('button, .entry')) return undefined;
  return { ' ': state.control.paused ? 'resume' : 'pause', ArrowRight: 'step', Escape: 'abort', r: 'refs', R: 'refs' }[key];
}

addEventListener('keydown', (event) => {
  const target = /** @type {Element} */ (event.target);
  if (event.defaultPrevented || target.id === 'keys' || target.closest('#widget')) return;
  if (event.key === 'Escape' && (cancelDrawing() || leaveReview())) return;
  if (target.matches('input, select')) return;
  if (isDriving() && target === document.body && event.key !== 'Tab' && byId('still').hidden) {
    byId('keys').focus({ preventScroll: true });
    return forwardKey(event);
  }
  const id = isDriving() || event.ctrlKey || event.metaKey || event.altKey ? undefined : shortcut(event);
  if (!id) return;
  event.preventDefault();
  if (!event.repeat && field(id).checkVisibility()) field(id).click();
});

connect();
