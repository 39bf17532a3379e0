// The bars around the frame: who has control, the agent's controls, the address, the tabs and the recording.

import { byId, field, icon, make, onSubmit, show, tell, write } from './dom.js';
import { ask, isDriving, mayAct, on, send, state } from './link.js';

const LINK_STATUS = { connecting: 'Connecting…', lost: 'Reconnecting…', refused: 'Not connected' };
let drawnTabs = '';

/** @returns {[mode: string, words: string]} */
function status() {
  const { person, paused, abort_next: aborting } = state.control;
  if (state.link !== 'open') return ['offline', LINK_STATUS[state.link]];
  if (person) {
    const who = isDriving() ? 'You have control' : `${person.name} has control`;
    return person.sensitive ? ['sensitive', `${who} · nothing is captured`] : ['person', who];
  }
  const note = aborting ? ' · next action will be aborted' : '';
  return paused ? ['paused', `Paused${note}`] : ['running', `Agent has control${note}`];
}

function renderControls() {
  const { you, control: { person, paused, abort_next: aborting }, scene: { recording } } = state;
  show('controls', mayAct());
  show('pause', !person && !paused && !you.solo);
  show('resume', !person && (paused || aborting));
  show('step', !person && !you.solo);
  show('abort', !person && !you.solo);
  show('take', !isDriving() && !you.solo);
  show('release', person && !you.solo);
  show('finish', person && you.solo);
  show('sensitive', isDriving());
  byId('sensitive').ariaPressed = String(person?.sensitive ?? false);
  show('record-start', mayAct() && recording === null && !you.solo);
  show('record-stop', mayAct() && recording !== null && !you.solo);
  write('hint', isDriving() ? 'F8 leaves the page' : you.watch_only && state.link === 'open' ? 'This link only lets you watch.' : '');
}

/** @param {import('./link.js').Tab} tab */
function tabButton({ id, title, url, current }) {
  const name = title || url;
  const onclick = () => current || drive('switch_tab', { tab: id });
  const tab = make('div', { className: 'tab' });
  tab.append(make('button', { className: 'title', title: name, ariaCurrent: String(current), disabled: !isDriving(), onclick }, name));
  if (isDriving() && state.scene.tabs.length > 1) {
    tab.append(make('button', { className: 'plain', ariaLabel: `Close ${name}`, onclick: () => drive('close_tab', { tab: id }) }, icon('cross')));
  }
  return tab;
}

function renderBrowser() {
  const { tabs } = state.scene;
  const address = field('address');
  address.readOnly = !isDriving();
  if (document.activeElement !== address || address.readOnly) address.value = tabs.find((tab) => tab.current)?.url ?? '';
  for (const id of ['back', 'forward', 'reload', 'new-tab']) field(id).disabled = !isDriving();
  // Drawing them again would take the focus from one.
  const key = JSON.stringify([tabs, isDriving()]);
  if (key !== drawnTabs) byId('tabs').replaceChildren(...tabs.map(tabButton));
  drawnTabs = key;
}

on('state', () => {
  const { session, control, scene: { goal, recording }, you } = state;
  const [mode, words] = status();
  document.body.dataset.mode = mode;
  document.title = `${control.questions.length > 0 ? 'A question' : words} – Reenact`;
  write('status', words);
  write('session', session);
  write('goal-text', goal ?? '');
  show('goal', goal);
  write('recording', recording === 'recording' ? 'Recording' : `Recording · ${recording}`);
  show('recording', recording !== null && state.link === 'open');
  const others = new Set(control.viewers.filter(({ seat }) => seat !== you.seat).map(({ name }) => name));
  write('viewers', state.link === 'open' ? [`${you.name} (you)`, ...others].join(', ') : '');
  renderControls();
  renderBrowser();
});

/** @param {string} deed @param {object} [fields] */
function drive(deed, fields) {
  send('drive', { deed: { deed, ...fields } });
}

const ORDERS = { pause: 'pause', resume: 'resume', step: 'step', abort: 'abort', take: 'take_control', release: 'hand_back', finish: 'hand_back' };
for (const [id, order] of Object.entries(ORDERS)) byId(id).onclick = () => send(order);
for (const id of ['back', 'forward', 'reload', 'new-tab']) byId(id).onclick = () => drive(id.replace('-', '_'));
byId('sensitive').onclick = () => send('sensitive', { on: !state.control.person?.sensitive });
byId('record-start').onclick = () => send('record_start', { name: 'recording' });
byId('record-stop').onclick = async () => {
  const sealed = await ask('record_stop');
  if (sealed) tell(`Sealed ${sealed.steps} ${sealed.steps === 1 ? 'step' : 'steps'} into ${sealed.path}`);
};
byId('address').onfocus = () => field('address').select();
byId('address').onblur = renderBrowser;
onSubmit('go', () => {
  if (!isDriving()) return;
  drive('navigate', { url: field('address').value });
  byId('keys').focus({ preventScroll: true });
});
