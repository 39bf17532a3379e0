// The narrated history, with a preview on hover and an entry's frames on the stage when it is chosen.

import { byId, drawMark, icon, make, picture, shape, show, write } from './dom.js';
import { ask, isDriving, on, state } from './link.js';
import { showLive, showStill } from './stage.js';

/**
 * @typedef {object} Entry
 * @property {number} number
 * @property {string} at
 * @property {'agent' | 'human'} actor
 * @property {string} [author]
 * @property {string} kind
 * @property {string} narration
 * @property {'ok' | 'healed' | 'failed'} outcome
 * @property {string} [error]
 * @property {import('./dom.js').Viewport} viewport
 * @property {import('./dom.js').Rect} [rect]
 * @property {{marks?: import('./dom.js').Mark[]}} [annotation]
 * @typedef {'before' | 'after'} Moment
 */

const MOST_ROWS = 2000;
const NO_FRAME = 'No frame was kept. Frames are taken while the viewer or a recording is open.';
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

const list = byId('entries');
const scroller = byId('scroller');
let lastNumber = 0;
let wasDriving = false;
/** Whether the list follows its end. It stops when the person scrolls up. */
let following = true;
/** @type {Entry | null} */
let hovered = null;
/** @type {Entry | null} */
let reviewed = null;

/** An entry's frame with its marks, or null if it has none. @param {Entry} entry @param {Moment} moment */
async function frameOf({ number, viewport, rect, annotation }, moment) {
  const image = await ask('preview', { number, moment }, true);
  /** @type {import('./dom.js').Mark[]} */
  const marks = annotation?.marks ?? (rect ? [{ shape: 'target', rect }] : []);
  return image ? picture(image, viewport, moment === 'before' ? marks.map(drawMark) : []) : null;
}

/** The moment that tells most: where it was aimed, or else what came of it. @param {Entry} entry @returns {Moment} */
function tellingMoment({ rect, annotation }) {
  return rect || annotation ? 'before' : 'after';
}

/** @param {Entry | null} entry @param {Element} row */
async function preview(entry, row) {
  hovered = entry;
  const card = byId('preview');
  const frame = entry && (await frameOf(entry, tellingMoment(entry)));
  if (hovered !== entry) return;
  card.replaceChildren(frame ?? make('p', {}, NO_FRAME));
  show('preview', entry && entry !== reviewed);
  const { left, top } = row.getBoundingClientRect();
  card.style.left = `${left - card.offsetWidth - 14}px`;
  card.style.top = `${Math.max(8, Math.min(top - 24, innerHeight - card.offsetHeight - 8))}px`;
}

/** @param {Entry} entry @param {Moment} moment */
async function review(entry, moment) {
  if (!byId('drawing').hidden) return;
  reviewed = entry;
  const frame = await frameOf(entry, moment);
  if (reviewed !== entry) return;
  showStill(frame ?? shape('svg'), entry.viewport);
  write('review-text', `${entry.number}. ${entry.narration}${frame ? '' : `\n${NO_FRAME}`}`);
  for (const id of ['before', 'after']) {
    byId(id).ariaPressed = String(id === moment);
    show(id, !entry.annotation);
  }
  show('preview', false);
  show('review', true);
  markReviewed();
}

function markReviewed() {
  list.querySelector('[aria-current]')?.removeAttribute('aria-current');
  document.getElementById(`entry-${reviewed?.number}`)?.setAttribute('aria-current', 'true');
}

/** Returns whether an entry was on the stage. */
export function leaveReview() {
  if (!reviewed) return false;
  reviewed = null;
  show('review', false);
  showLive();
  markReviewed();
  return true;
}

/** @param {string} classes @param {string} symbol @param {string} label @param {(Node | string)[]} content */
function rowOf(classes, symbol, label, ...content) {
  const badge = make('span', { className: 'badge', role: 'img', ariaLabel: label }, icon(symbol));
  return make('li', { className: `entry ${classes}` }, badge, ...content);
}

/** @param {Entry} entry */
function entryRow(entry) {
  const { number, actor, author, kind, outcome, error } = entry;
  const at = new Date(entry.at);
  const time = (at.toDateString() === new Date().toDateString() ? TIME : DATE_AND_TIME).format(at);
  const symbol = outcome === 'failed' ? 'cross' : ({ annotation: 'note', gap: 'lock' }[kind] ?? 'check');
  const who = make('b', {}, actor === 'human' ? (author ?? 'A person') : 'Agent');
  const row = rowOf(`${actor} ${outcome} ${kind === 'annotation' || kind === 'gap' ? kind : ''}`, symbol, outcome === 'failed' ? 'Failed' : 'Done',
    make('p', {}, entry.narration),
    ...(error ? [make('small', { className: 'error' }, error)] : []),
    make('small', {}, who, ` · ${time}${outcome === 'healed' ? ' · healed' : ''}`));
  Object.assign(row, { id: `entry-${number}`, tabIndex: -1 });
  row.onmouseenter = row.onfocus = () => preview(entry, row);
  row.onmouseleave = row.onblur = () => preview(null, row);
  row.onclick = () => review(entry, tellingMoment(entry));
  return row;
}

/** The list is one stop for Tab. @param {Element | null} row */
function makeTabStop(row) {
  list.querySelector('[tabindex="0"]')?.setAttribute('tabindex', '-1');
  row?.setAttribute('tabindex', '0');
}

list.onkeydown = (event) => {
  const row = /** @type {HTMLElement} */ (event.target);
  const next = { ArrowUp: row.previousElementSibling, ArrowDown: row.nextElementSibling, Home: list.firstElementChild, End: list.lastElementChild }[event.key];
  if (event.key === 'Enter' || event.key === ' ') row.click();
  else if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  if (!(next instanceof HTMLElement)) return;
  makeTabStop(next);
  next.focus();
  if (reviewed) next.click();
};

function follow() {
  show('no-history', !scroller.querySelector('.entry'));
  if (following) scroller.scrollTop = scroller.scrollHeight;
}

scroller.onscroll = () => (following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 60);
new ResizeObserver(follow).observe(scroller);
byId('to-live').onclick = leaveReview;
for (const moment of /** @type {Moment[]} */ (['before', 'after'])) byId(moment).onclick = () => reviewed && review(reviewed, moment);

on('history', (/** @type {{entries: Entry[]}} */ { entries }) => {
  // A new connection sends them all again.
  const fresh = entries.filter(({ number }) => number > lastNumber);
  const last = fresh.at(-1);
  if (!last) return;
  list.append(...fresh.map(entryRow));
  while (list.childElementCount > MOST_ROWS) list.firstElementChild?.remove();
  if (!list.contains(document.activeElement)) makeTabStop(list.lastElementChild);
  if (lastNumber === 0 && location.hash === '#history') review(last, tellingMoment(last));
  lastNumber = last.number;
  follow();
});

on('state', () => {
  const { running, held, person } = state.control;
  const line = (/** @type {string} */ what) => make('p', {}, what.charAt(0).toUpperCase() + what.slice(1));
  const why = person ? `Waits while ${person.name} has control` : 'Waits while the agent is paused';
  byId('pending').replaceChildren(
    ...(running ? [rowOf('running', 'wait', 'Pending', line(running.what), make('small', {}, 'Under way'))] : []),
    ...held.map(({ what }) => rowOf('held', 'pause', 'Pending', line(what), make('small', {}, why))),
  );
  if (isDriving() && !wasDriving) leaveReview();
  wasDriving = isDriving();
  follow();
});
