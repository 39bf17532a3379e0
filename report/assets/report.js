// The report's tools: filmstrip, stepping, search and enlarged frames. The page is whole without them.

/** @typedef {{card: HTMLElement, thumb: HTMLAnchorElement, text?: string}} Step */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const filter = /** @type {HTMLSelectElement} */ (byId("filter"));
const zoom = /** @type {HTMLDialogElement} */ (byId("zoom"));
const filmstrip = byId("filmstrip");

/** @type {Step[]} */
const steps = Array.from(document.querySelectorAll("article"), (card) => ({ card, thumb: thumbnail(card) }));
let shown = steps;
/** @type {Step | undefined} */
let current;
let enlarged = 0;
// Scrolling chooses the current step only when the reader scrolls: the last steps cannot reach the top of the window.
let following = true;

/** @param {HTMLElement} card */
function thumbnail(card) {
  const thumb = document.createElement("a");
  thumb.href = `#${card.id}`;
  thumb.tabIndex = -1;
  thumb.className = card.className.replace(/^step |\bsecret\b/g, "");
  thumb.title = card.querySelector("h2")?.textContent ?? "";
  const frame = Array.from(card.querySelectorAll("img")).at(-1);
  if (frame) thumb.append(frame.cloneNode());
  const label = thumb.appendChild(document.createElement("span"));
  const flag = card.querySelector(".tag:not(.secret)")?.textContent ?? "";
  label.textContent = `${card.querySelector(".number")?.textContent} ${flag}`;
  return thumb;
}

/** @param {Step | undefined} step */
function mark(step) {
  for (const element of current ? [current.card, current.thumb] : []) element.removeAttribute("aria-current");
  current = step;
  const total = `${shown.length} ${shown === steps ? "steps" : "matching"}`;
  byId("position").textContent = step ? `${shown.indexOf(step) + 1} of ${total}` : total;
  if (!step) return;
  for (const element of [step.card, step.thumb]) element.setAttribute("aria-current", "step");
  filmstrip.scrollLeft = step.thumb.offsetLeft - filmstrip.offsetLeft - (filmstrip.clientWidth - step.thumb.offsetWidth) / 2;
}

/** @param {Step | undefined} step */
function go(step) {
  if (!step) return;
  following = false;
  if (step.card.hidden) {
    search.value = filter.value = "";
    narrow();
  }
  mark(step);
  step.card.scrollIntoView();
  history.replaceState(null, "", step.thumb.hash);
}

/** @param {number} by */
function move(by) {
  if (!zoom.open) return go(shown[current ? shown.indexOf(current) + by : 0]);
  if (!current || enlarge(current, enlarged + by)) return;
  for (let index = shown.indexOf(current) + by; shown[index]; index += by) {
    const step = shown[index];
    if (enlarge(step, by > 0 ? 0 : step.card.querySelectorAll("figure").length - 1)) return go(step);
  }
}

/**
 * Shows one of a step's frames as large as the window allows, if the step has that frame.
 * @param {Step} step
 * @param {number} index
 */
function enlarge(step, index) {
  const figure = step.card.querySelectorAll("figure")[index];
  if (!figure) return false;
  enlarged = index;
  const heading = document.createElement("h2");
  heading.textContent = `${step.card.querySelector(".number")?.textContent}. ${step.thumb.title}`;
  zoom.replaceChildren(heading, figure.cloneNode(true));
  if (!zoom.open) zoom.showModal();
  return true;
}

/** Leaves only the steps that hold every word of the search, and opens the logs in which a word was found. */
function narrow() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {Step} step */
  const matches = (step) =>
    (!filter.value || step.card.classList.contains(filter.value)) &&
    words.every((word) => (step.text ??= step.card.textContent?.toLowerCase() ?? "").includes(word));
  for (const step of steps) step.card.hidden = step.thumb.hidden = !matches(step);
  shown = words.length || filter.value ? steps.filter((step) => !step.card.hidden) : steps;
  for (const log of document.querySelectorAll("details")) {
    log.open = words.some((word) => log.lastElementChild?.textContent?.toLowerCase().includes(word));
  }
  mark(undefined);
}

/** Makes the step under the toolbar the current one. */
function follow() {
  if (!following) return;
  const card = document.elementFromPoint(innerWidth / 2, byId("tools").offsetHeight + 80)?.closest("article");
  if (card && card !== current?.card) mark(stepOf(card.id));
}

/** @param {string} id */
const stepOf = (id) => steps.find((step) => step.card.id === id);

/** @type {Record<string, () => unknown>} */
const keys = {
  ArrowRight: () => move(1),
  ArrowLeft: () => move(-1),
  j: () => move(1),
  k: () => move(-1),
  Home: () => go(shown[0]),
  End: () => go(shown.at(-1)),
  "/": () => search.select(),
  f: () => (zoom.open ? zoom.close() : current && enlarge(current, 0)),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === filter) return;
  if (event.target === search) {
    if (event.key !== "Enter") return;
    search.blur();
    go(shown[0]);
  } else if (Object.hasOwn(keys, event.key)) {
    event.preventDefault();
    keys[event.key]();
  } else {
    following = true;
  }
});

addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  const link = target.closest("a");
  const step = stepOf(target.closest("article")?.id ?? "");
  const figure = target.closest("figure");
  if (zoom.open) {
    zoom.close();
  } else if (link?.hash) {
    event.preventDefault();
    go(stepOf(link.hash.slice(1)));
  } else if (step && figure) {
    mark(step);
    enlarge(step, Array.from(step.card.querySelectorAll("figure")).indexOf(figure));
  }
});

for (const type of ["wheel", "touchmove", "pointerdown"]) addEventListener(type, () => (following = true), { passive: true });
addEventListener("scroll", follow, { passive: true });
addEventListener("hashchange", () => go(stepOf(location.hash.slice(1))));
// Not every browser fetches lazy images for printing.
addEventListener("beforeprint", () => document.querySelectorAll("main img").forEach((image) => image.removeAttribute("loading")));
search.addEventListener("input", narrow);
filter.addEventListener("change", narrow);
byId("previous").addEventListener("click", () => move(-1));
byId("next").addEventListener("click", () => move(1));

for (const step of steps) filmstrip.append(step.thumb);
byId("tools").hidden = steps.length === 0;
mark(undefined);
go(stepOf(location.hash.slice(1)));

export {};
