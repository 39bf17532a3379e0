// What waits for a person's answer: the page's dialogs, file choosers and drop-downs, and the agent's questions.

import { byId, field, make, onSubmit, show, tell, write } from './dom.js';
import { ask, isDriving, mayAct, on, send, state } from './link.js';

/**
 * @typedef {{label: string, group: string, disabled: boolean, selected: boolean}} Option
 * @typedef {{kind: 'list', options: Option[]} | {kind: 'picker', input: string, value: string, min: string, max: string}} Widget
 */

const LARGEST_UPLOAD_MIB = 64;
const widget = byId('widget');

/** Gives the page its answer, and the keys back. @param {object} [deed] */
function answerPage(deed) {
  if (deed) send('drive', { deed });
  widget.hidePopover();
  show('chooser', false);
  byId('keys').focus({ preventScroll: true });
}

/** @param {Option[]} options */
function listOf(options) {
  const rows = options.flatMap(({ label, group, disabled, selected }, index) => {
    const onclick = () => answerPage(selected ? undefined : { deed: 'choose', index });
    const row = make('button', { role: 'option', ariaSelected: String(selected), autofocus: selected, disabled, onclick }, label || '\u00a0');
    return group && group !== options[index - 1]?.group ? [make('p', {}, group), row] : [row];
  });
  return make('div', { role: 'listbox', ariaLabel: 'Options', onkeydown: moveInList }, ...rows);
}

/** The arrows move through the options, and a letter to the next that starts with it. @param {KeyboardEvent} event */
function moveInList(event) {
  const rows = [...widget.querySelectorAll('button')].filter((row) => !row.disabled);
  const at = rows.indexOf(/** @type {HTMLButtonElement} */ (document.activeElement));
  const starts = (/** @type {Element} */ row) => /^\S$/u.test(event.key) && row.textContent?.toLowerCase().startsWith(event.key.toLowerCase());
  const named = { ArrowDown: rows[at + 1], ArrowUp: rows[at - 1], Home: rows[0], End: rows.at(-1) }[event.key];
  const next = named ?? [...rows.slice(at + 1), ...rows].find(starts);
  if (next) event.preventDefault();
  next?.focus();
}

/** @param {Extract<Widget, {kind: 'picker'}>} picker */
function pickerOf({ input: type, value, min, max }) {
  const input = make('input', { type, value, min, max, step: 'any', ariaLabel: 'Value', autofocus: true });
  const form = make('form', {}, input, make('button', { className: 'primary' }, 'Set'));
  form.onsubmit = (event) => {
    event.preventDefault();
    answerPage({ deed: 'pick', value: input.value });
  };
  return form;
}

/** Draws a drop-down or a picker, as near to a point of the window as it fits. @param {Widget} opened @param {import('./dom.js').Point} at */
export function openWidget(opened, { x, y }) {
  widget.replaceChildren(opened.kind === 'list' ? listOf(opened.options) : pickerOf(opened));
  widget.showPopover();
  widget.style.left = `${Math.max(0, Math.min(x - 16, innerWidth - widget.offsetWidth))}px`;
  widget.style.top = `${Math.max(0, Math.min(y + 14, innerHeight - widget.offsetHeight))}px`;
  /** @type {HTMLElement | null} */ (widget.querySelector('[autofocus]:enabled') ?? widget.querySelector(':enabled'))?.focus();
}

widget.addEventListener('keydown', ({ key }) => key === 'Escape' && answerPage());
addEventListener('mousedown', ({ target }) => widget.contains(/** @type {Node} */ (target)) || widget.hidePopover(), true);

on('chooser', ({ multiple }) => {
  Object.assign(field('files'), { multiple, value: '' });
  show('chooser', true);
  byId('browse').focus();
});
byId('browse').onclick = () => field('files').click();
byId('no-files').onclick = () => answerPage();

/** @param {File} file @returns {Promise<{name: string, base64: string}>} */
function encode(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, base64: String(reader.result).split(';base64,')[1] ?? '' });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

byId('files').onchange = async () => {
  const chosen = [...(field('files').files ?? [])];
  if (chosen.reduce((sum, file) => sum + file.size, 0) > LARGEST_UPLOAD_MIB * 2 ** 20) {
    return tell(`The viewer sends up to ${LARGEST_UPLOAD_MIB} MiB at once. Use “reenact upload-file” for more.`, true);
  }
  const files = await Promise.all(chosen.map(encode)).catch((error) => tell(`The file could not be read: ${error.message}`, true));
  if (files?.length) answerPage({ deed: 'upload', files });
};

function renderDialog() {
  const { dialog } = state.scene;
  const opening = dialog && byId('dialog').hidden;
  show('dialog', dialog);
  write('dialog-message', dialog?.message || (dialog?.kind === 'beforeunload' ? 'Leave this page?' : ''));
  show('dialog-text', isDriving() && dialog?.kind === 'prompt');
  show('dismiss', isDriving() && dialog?.kind !== 'alert');
  show('accept', isDriving());
  if (!opening) return;
  Object.assign(field('dialog-text'), { value: '', type: /password/i.test(dialog.message) ? 'password' : 'text' });
  byId(dialog.kind === 'prompt' ? 'dialog-text' : 'accept').focus();
}

// With no text, a prompt keeps its own default.
onSubmit('dialog', () => answerPage({ deed: 'dialog', accept: true, text: field('dialog-text').value || null }));
byId('dismiss').onclick = () => answerPage({ deed: 'dialog', accept: false });

onSubmit('question', async () => {
  const answer = { question: state.control.questions[0].id, text: field('answer').value };
  if ((await ask('answer', answer)) !== undefined) field('answer').value = '';
});

on('state', () => {
  const [question] = state.control.questions;
  show('question', question);
  write('question-text', question?.text ?? '');
  show('answer', mayAct());
  show('send-answer', mayAct());
  renderDialog();
  if (isDriving()) return;
  widget.hidePopover();
  show('chooser', false);
});
