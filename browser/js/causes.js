// Tells the timers and requests that an action caused from those of a page that polls. This is the only script that
// runs in the page's own world, since timers cannot be seen from outside it. It affects waiting, and nothing else.

/**
 * Why some code is running.
 * @typedef {object} Cause
 * @property {number} action The action during which its chain of callbacks began, or -1 for a poll.
 * @property {number} spent The delays along that chain.
 * @property {number} hops
 * @property {number} delay That of the last timer in the chain.
 */

const SOON_MS = 1000;
const LATER_MS = 5000;
const MAX_HOPS = 8;
const POLL = { action: -1, spent: 0, hops: 0, delay: 0 };

const postTask = scheduler.postTask.bind(scheduler);
const send = dispatchEvent.bind(window);
let action = 0;
/** Set from the start of a tracked callback to the end of its task, so that promises inherit it. @type {Cause | null} */
let running = null;
/** The time spent when each of the action's timers fires. Animation frames have negative keys. @type {Map<number, number>} */
const waiting = new Map();

const currentCause = () => running ?? { action, spent: 0, hops: 0, delay: 0 };
const isCaused = (/** @type {Cause} */ cause) => cause.action === action && cause.hops <= MAX_HOPS && cause.spent <= LATER_MS;
const leave = () => (running = null);

/** @param {Cause} cause */
function enter(cause) {
  if (!running) void postTask(leave, { priority: 'user-blocking' });
  running = cause;
}

/**
 * A proxy keeps the function's name, length and native look.
 * @param {any} owner @param {string} name
 * @param {(original: Function, self: any, args: any[]) => unknown} apply
 */
function wrap(owner, name, apply) {
  owner[name] = new Proxy(owner[name], { apply });
}

/** @param {string} start @param {string} cancel @param {number} sign */
function trackTimers(start, cancel, sign) {
  wrap(window, start, (original, self, args) => {
    const [callback, ...rest] = args;
    if (typeof callback !== 'function') return Reflect.apply(original, self, args);
    const [parent, delay] = [currentCause(), Number(rest[0]) || 0];
    const repeats = start === 'setInterval' || (delay >= 50 && delay === parent.delay);
    const cause = repeats ? POLL : { action: parent.action, spent: parent.spent + delay, hops: parent.hops + 1, delay };
    /** @this {unknown} @param {unknown[]} given */
    function tracked(...given) {
      waiting.delete(id * sign);
      enter(cause);
      return Reflect.apply(callback, this, given);
    }
    const id = Reflect.apply(original, self, [tracked, ...rest]);
    if (isCaused(cause)) waiting.set(id * sign, cause.spent);
    return id;
  });
  wrap(window, cancel, (original, self, args) => (waiting.delete(args[0] * sign), Reflect.apply(original, self, args)));
}

/** The host looks for this name on a request's stack. @param {Function} original @param {unknown} self @param {unknown[]} args */
function reenactBackground(original, self, args) {
  return Reflect.apply(original, self, args);
}

/** @param {Cause} cause */
const caller = (cause) => (isCaused(cause) ? Reflect.apply : reenactBackground);

/** What follows a response has the cause of its request. @param {object} owner @param {string} name */
function trackPromise(owner, name) {
  wrap(owner, name, (original, self, args) => {
    const cause = currentCause();
    return caller(cause)(original, self, args).finally(() => enter(cause));
  });
}

trackTimers('setTimeout', 'clearTimeout', 1);
trackTimers('setInterval', 'clearInterval', 1);
trackTimers('requestAnimationFrame', 'cancelAnimationFrame', -1);
trackPromise(window, 'fetch');
for (const name of ['json', 'text', 'blob', 'arrayBuffer']) trackPromise(Response.prototype, name);
wrap(XMLHttpRequest.prototype, 'send', (original, self, args) => {
  const cause = currentCause();
  for (const type of ['readystatechange', 'load', 'error']) self.addEventListener(type, () => enter(cause), true);
  return caller(cause)(original, self, args);
});

for (const type of ['pointerdown', 'pointerup', 'keydown', 'beforeinput']) {
  addEventListener(type, (event) => event.isTrusted && leave(), true);
}
addEventListener('reenact:begin', () => {
  action++;
  waiting.clear();
  leave();
});
addEventListener('reenact:ask', () => {
  const soon = [...waiting.values()].filter((spent) => spent <= SOON_MS).length;
  send(new CustomEvent('reenact:timers', { detail: `${soon},${waiting.size - soon}` }));
});
