// The live frame, the ring and cursor that show where the agent acts, the refs overlay, and a still in their place.

import { boxOf, byId, setAttributes, shape, show, write } from './dom.js';
import { ask, on, state } from './link.js';

/** The refs overlay is measured again at most this often. */
const REFS_INTERVAL_MS = 300;

const canvas = /** @type {HTMLCanvasElement} */ (byId('live'));
let refsShown = false;
let refsDue = 0;

/** @param {HTMLElement} surface @param {import('./dom.js').Viewport} viewport */
function fit(surface, { width, height }) {
  surface.style.setProperty('--ratio', String(width / height));
  surface.style.setProperty('--width', `${width}px`);
}

/** Shows something in place of the live frame. @param {Element} still @param {import('./dom.js').Viewport} viewport */
export function showStill(still, viewport) {
  byId('still').replaceChildren(still);
  fit(byId('still'), viewport);
  show('still', true);
}

export function showLive() {
  byId('still').replaceChildren();
  show('still', false);
}

/** Why there is no live frame, as a title and a line of advice. */
function curtain() {
  const { link, you, control: { person }, scene } = state;
  if (link === 'refused') return ['This link no longer works', 'A link works once, and only for a few minutes. Run “reenact view” for a new one.'];
  if (you.solo && !person) return ['The recording has ended', 'You can close this tab. The terminal says where the bundle is.'];
  if (link === 'lost') return ['The connection was lost', 'Trying again. If the session has ended, run “reenact view” for a new link.'];
  if (link === 'connecting') return ['Connecting…', ''];
  if (person?.sensitive && person.seat !== you.seat) return [`${person.name} is in sensitive mode`, 'Until it ends, the page is neither captured nor shown.'];
  return scene.tabs.length === 0 ? ['No page is open', 'Choose an entry in the history to see its frames.'] : null;
}

function aim() {
  const { rect, point } = state.control.running ?? {};
  byId('overlay').classList.toggle('aiming', Boolean(rect));
  if (!rect) return;
  const { x, y } = point ?? { x: rect[0] + rect[2] / 2, y: rect[1] + rect[3] / 2 };
  setAttributes(byId('ring'), boxOf(rect, 4));
  byId('cursor').style.translate = `${x}px ${y}px`;
}

/** @param {import('./link.js').PageElement} element */
function outline({ rect, ref, role }) {
  const label = shape('text', { x: rect[0] + 2, y: Math.max(11, rect[1] + 1) }, ref ?? role);
  return shape('g', {}, shape('rect', { rx: 2, ...boxOf(rect) }), label);
}

async function drawRefs() {
  /** @type {import('./link.js').PageElement[]} */
  const elements = (refsShown && (await ask('elements', {}, true))) || [];
  byId('boxes').replaceChildren(...elements.filter(({ interactive }) => interactive && refsShown).map(outline));
}

function drawRefsSoon() {
  if (!refsShown || refsDue) return;
  refsDue = window.setTimeout(() => drawRefs().finally(() => (refsDue = 0)), REFS_INTERVAL_MS);
}

byId('refs').onclick = () => {
  refsShown = !refsShown;
  byId('refs').ariaPressed = String(refsShown);
  drawRefs();
};

on('state', () => {
  const { viewport } = state.scene;
  const [title, text] = curtain() ?? [];
  show('curtain', title);
  write('curtain-title', title ?? '');
  write('curtain-text', text ?? '');
  fit(byId('screen'), viewport);
  byId('overlay').setAttribute('viewBox', `0 0 ${viewport.width} ${viewport.height}`);
  aim();
  drawRefsSoon();
});

on('frame', async (/** @type {Blob} */ jpeg) => {
  const bitmap = await createImageBitmap(jpeg);
  if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
  canvas.getContext('2d')?.drawImage(bitmap, 0, 0);
  bitmap.close();
  drawRefsSoon();
});
