// Notes, drawings, boxes and marks for the agent. Drawing is on a frozen frame, so the agent need not wait.

import { byId, drawMark, field, make, onSubmit, picture, pointOn, shape, show } from './dom.js';
import { leaveReview } from './history.js';
import { ask, mayAct, mayAnnotate, on } from './link.js';
import { showLive, showStill } from './stage.js';

/**
 * @typedef {import('./dom.js').Mark & {index?: number}} Mark An element's has its index among the frozen frame's.
 * @typedef {import('./dom.js').Point} Point
 * @typedef {{viewport: import('./dom.js').Viewport, elements: import('./link.js').PageElement[], marks: Mark[]}} Drawing
 */

const TOOLS = {
  stroke: 'Draw on the page, then add a note',
  box: 'Drag a box, then add a note',
  element: 'Click an element, then add a note',
};

const surface = byId('still');
const layer = shape('g');
/** @type {Drawing | null} */
let drawing = null;
/** @type {keyof typeof TOOLS | null} */
let tool = null;
/** Where the button went down, while it is. @type {Point | null} */
let start = null;

/** @param {Mark[]} hints Drawn, but not kept. */
function render(...hints) {
  for (const name of Object.keys(TOOLS)) byId(`tool-${name}`).ariaPressed = String(name === tool);
  surface.classList.toggle('drawing', drawing !== null);
  show('drawing', drawing);
  show('markable', tool === 'element');
  field('drawing-text').placeholder = tool ? TOOLS[tool] : '';
  field('undo').disabled = !drawing?.marks.length;
  layer.replaceChildren(...[...(drawing?.marks ?? []), ...hints].map(drawMark));
}

/** @param {keyof typeof TOOLS} chosen */
async function choose(chosen) {
  if (!drawing) {
    const frozen = await ask('freeze');
    if (!frozen) return;
    leaveReview();
    drawing = /** @type {Drawing} */ ({ ...frozen, marks: [] });
    showStill(picture(frozen.image, drawing.viewport, [layer]), drawing.viewport);
    const options = drawing.elements.map(({ role, name }, index) => make('option', { value: String(index) }, `${role} ${name}`));
    byId('markable').replaceChildren(make('option', { value: '' }, 'Or choose one…'), ...options);
  }
  tool = chosen;
  render();
  byId('drawing-text').focus();
}

/** Returns whether there was one. */
export function cancelDrawing() {
  if (!drawing) return false;
  drawing = tool = start = null;
  field('drawing-text').value = '';
  showLive();
  render();
  return true;
}

/** The smallest element at a point, or -1. @param {Drawing} frame @param {Point} point */
function elementAt({ elements }, { x, y }) {
  const areas = elements.map(({ rect: [left, top, width, height] }) =>
    x >= left && y >= top && x <= left + width && y <= top + height ? width * height : Infinity);
  const smallest = Math.min(...areas);
  return smallest === Infinity ? -1 : areas.lastIndexOf(smallest);
}

/** @param {Drawing} frame @param {number} index */
function markElement({ elements, marks }, index) {
  if (elements[index] && !marks.some((mark) => mark.index === index)) marks.push({ shape: 'element', rect: elements[index].rect, index });
  render();
}

surface.onpointerdown = (event) => {
  if (!drawing || event.button !== 0) return;
  event.preventDefault();
  const at = pointOn(event, surface, drawing.viewport);
  if (tool === 'element') return markElement(drawing, elementAt(drawing, at));
  surface.setPointerCapture(event.pointerId);
  start = at;
  drawing.marks.push(tool === 'stroke' ? { shape: 'stroke', points: [at, at] } : { shape: 'box', rect: [at.x, at.y, 0, 0] });
  render();
};

surface.onpointermove = (event) => {
  if (!drawing) return;
  const at = pointOn(event, surface, drawing.viewport);
  const mark = drawing.marks.at(-1);
  if (start && mark?.shape === 'stroke') mark.points.push(at);
  if (start && mark?.shape === 'box') mark.rect = [Math.min(start.x, at.x), Math.min(start.y, at.y), Math.abs(at.x - start.x), Math.abs(at.y - start.y)];
  const under = tool === 'element' && drawing.elements[elementAt(drawing, at)];
  if (under) render({ shape: 'candidate', rect: under.rect });
  else render();
};

surface.onpointerup = surface.onpointercancel = () => {
  const mark = drawing?.marks.at(-1);
  if (start && mark?.shape === 'box' && mark.rect[2] * mark.rect[3] === 0) drawing?.marks.pop();
  start = null;
  render();
};

for (const name of /** @type {(keyof typeof TOOLS)[]} */ (Object.keys(TOOLS))) byId(`tool-${name}`).onclick = () => choose(name);
byId('markable').onchange = () => {
  if (!drawing) return;
  // The arrow keys change a list's value as they go, so each choice replaces the last.
  drawing.marks = drawing.marks.filter((mark) => mark.shape !== 'element');
  markElement(drawing, Number.parseInt(field('markable').value));
};
byId('discard').onclick = cancelDrawing;
byId('undo').onclick = () => {
  drawing?.marks.pop();
  render();
};

onSubmit('drawing', async () => {
  const all = drawing?.marks ?? [];
  const [marks, elements] = [all.filter((mark) => mark.shape !== 'element'), all.flatMap((mark) => mark.index ?? [])];
  field('keep').disabled = true;
  if ((await ask('annotate', { text: field('drawing-text').value, frozen: true, marks, elements })) !== undefined) cancelDrawing();
  field('keep').disabled = false;
});

onSubmit('noting', async () => {
  const text = field('note').value;
  field('note').value = '';
  if ((await ask('annotate', { text, frozen: false, marks: [], elements: [] })) === undefined) field('note').value ||= text;
});

on('state', () => {
  show('tools', mayAct());
  show('noting', mayAct());
  for (const id of ['tool-stroke', 'tool-box', 'tool-element', 'note', 'add-note']) field(id).disabled = !mayAnnotate();
});
