// The socket to the session, which reconnects by itself, and the latest state that came over it.

import { tell } from './dom.js';

/**
 * @typedef {import('./dom.js').Rect} Rect
 * @typedef {{id: number, what: string, rect: Rect | null, point: import('./dom.js').Point | null}} Running
 * @typedef {{id: number, url: string, title: string, current: boolean}} Tab
 * @typedef {{role: string, name: string, rect: Rect, interactive: boolean, ref: string | null}} PageElement
 *
 * @typedef {object} Control
 * @property {boolean} paused
 * @property {boolean} abort_next
 * @property {{name: string, seat: number | null, sensitive: boolean} | null} person
 * @property {{id: number, what: string}[]} held
 * @property {Running | null} running
 * @property {{id: number, text: string}[]} questions
 * @property {{seat: number, name: string}[]} viewers
 *
 * @typedef {object} Scene
 * @property {Tab[]} tabs
 * @property {import('./dom.js').Viewport} viewport
 * @property {{kind: string, message: string} | null} dialog
 * @property {string | null} goal
 * @property {string | null} recording
 */

const LONGEST_WAIT_MS = 3000;

export const state = {
  /** @type {'connecting' | 'open' | 'lost' | 'refused'} */
  link: 'connecting',
  session: '',
  you: { seat: 0, name: '', watch_only: true, solo: false },
  /** @type {Control} */
  control: { paused: false, abort_next: false, person: null, held: [], running: null, questions: [], viewers: [] },
  /** @type {Scene} */
  scene: { tabs: [], viewport: { width: 1280, height: 720 }, dialog: null, goal: null, recording: null },
};

/** Whether this person can do more than watch, now. */
export function mayAct() {
  return state.link === 'open' && !state.you.watch_only;
}

/** Whether their input goes to the site. */
export function isDriving() {
  const { person } = state.control;
  return mayAct() && person !== null && (person.seat ?? state.you.seat) === state.you.seat;
}

/** Whether the page may be captured for them. */
export function mayAnnotate() {
  return mayAct() && !state.control.person?.sensitive && state.scene.tabs.length > 0;
}

/** @type {Map<string, ((message: any) => unknown)[]>} */
const listeners = new Map();
/** @type {Map<number, (value: any) => void>} */
const asked = new Map();
/** @type {WebSocket | null} */
let socket = null;
let lastId = 0;

/** @param {'state' | 'history' | 'frame' | 'chooser'} type @param {(message: any) => unknown} listener */
export function on(type, listener) {
  listeners.set(type, [...(listeners.get(type) ?? []), listener]);
}

/** @param {string} type @param {unknown} [message] */
function emit(type, message) {
  return Promise.allSettled((listeners.get(type) ?? []).map((listener) => listener(message)));
}

/** Sends an order whose answer does not matter. A failure is shown. @param {string} order @param {object} [fields] */
export function send(order, fields) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ order, ...fields }));
}

/**
 * Sends an order. The answer is undefined if it failed, which is shown unless it is `quiet`.
 * @param {string} order @param {object} [fields] @returns {Promise<any>}
 */
export function ask(order, fields, quiet = false) {
  return new Promise((resolve) => {
    if (state.link !== 'open') return resolve(undefined);
    asked.set(++lastId, (reply) => resolve(quiet ? reply.value : told(reply)));
    send(order, { id: lastId, ...fields });
  });
}

/** @param {{value?: unknown, error?: {message: string, hint: string}}} reply */
function told({ value, error }) {
  if (error) tell(`${error.message.charAt(0).toUpperCase()}${error.message.slice(1)}. ${error.hint}`, true);
  return value;
}

/** @param {any} message */
function receive({ type, ...message }) {
  if (type === 'state') Object.assign(state, message, { link: 'open' });
  if (type !== 'reply') return void emit(type, message);
  (asked.get(message.id) ?? told)(message);
  asked.delete(message.id);
}

/** @param {string} pass */
function open(pass, failures = 0) {
  const opened = (socket = new WebSocket(`ws://${location.host}/socket`, pass));
  let drawn = Promise.resolve();
  opened.onopen = () => (failures = 0);
  opened.onmessage = ({ data }) => {
    if (typeof data === 'string') return receive(JSON.parse(data));
    drawn = drawn.then(() => emit('frame', data)).then(() => opened.send('shown'));
  };
  opened.onclose = async () => {
    asked.forEach((settle) => settle({}));
    asked.clear();
    setLink('lost');
    const answer = await fetch('/pass', { headers: { authorization: `Bearer ${pass}` } }).catch(() => null);
    if (answer?.status === 403) setLink('refused');
    else setTimeout(open, Math.min(LONGEST_WAIT_MS, 200 * 2 ** failures), pass, failures + 1);
  };
}

/** @param {typeof state.link} link */
function setLink(link) {
  state.link = link;
  emit('state');
}

/** The pass lives in this tab's session storage, which unlike a cookie belongs to one port. */
export function connect() {
  const given = document.querySelector('meta[name=pass]')?.getAttribute('content');
  if (given) sessionStorage.setItem('pass', given);
  history.replaceState(null, '', location.pathname + location.hash);
  const pass = sessionStorage.getItem('pass');
  setLink(pass ? 'connecting' : 'refused');
  if (pass) open(pass);
}
