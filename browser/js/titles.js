// What an element comes under: its dialog's question, its group, its form and its heading.

import { isControl, nameOf, textOf } from './aria.js';
import { runsOf } from './rows.js';
import { parentOf, queryAll, remembered, tidy } from './tree.js';

const DIALOGS = 'dialog, [role=dialog], [role=alertdialog], [aria-modal=true]';
const GROUPS =
  'fieldset, form, section, nav, table, [role=group], [role=radiogroup], [role=region], [role=form], [role=tabpanel]';
const HEADINGS = 'h1, h2, h3, h4, h5, h6, [role=heading]';
/** The parts of a dialog that are not what it asks. */
const ASIDES = 'label, [role=alert], [role=status], [role=timer], [role=listbox], [role=grid]';

/** @typedef {{dialog: string, group: string, form: string}} Enclosure */

/** Finds titles during one pass over the page. */
export class Titles {
  /** @type {Map<Element, Enclosure>} */ #enclosures = new Map();
  /** @type {Map<Element, string>} */ #texts = new Map();
  /** The headings that title each box, in page order. */
  #headings = Map.groupBy(queryAll(HEADINGS).filter((heading) => heading.checkVisibility()), scopeOf);

  /** @param {Element | null} box @returns {Enclosure} */
  enclosure(box) {
    if (!box) return { dialog: '', group: '', form: '' };
    return remembered(this.#enclosures, box, () => {
      const outer = this.enclosure(parentOf(box));
      if (isDialog(box, outer.dialog !== '')) return { dialog: questionOf(box), group: '', form: outer.form };
      const group = (box.matches(GROUPS) && nameOf(box)) || outer.group;
      const form = box.matches('form') ? tidy(['id', 'name', 'action'].map((name) => box.getAttribute(name)?.split('?')[0]).join(' ')) : outer.form;
      return { dialog: outer.dialog, group, form };
    });
  }

  /** The last heading before the element, among those whose section holds it. @param {Element} element */
  heading(element) {
    for (let inner = element, box = parentOf(inner); box; inner = box, box = parentOf(box)) {
      const headings = this.#headings.get(box) ?? [];
      const point = headings[0]?.getRootNode() === element.getRootNode() ? element : inner;
      let [low, high] = [0, headings.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        const before = headings[middle].compareDocumentPosition(point) === Node.DOCUMENT_POSITION_FOLLOWING;
        [low, high] = before ? [middle + 1, high] : [low, middle];
      }
      const heading = headings[low - 1];
      if (heading) return { heading: remembered(this.#texts, heading, textOf), is_subheading: !heading.matches('h1, [aria-level="1"]') };
      if (box.matches(DIALOGS)) break;
    }
    return { heading: '', is_subheading: false };
  }
}

/** The box that a heading titles: its parent, or further out while that is only a title bar. @param {Element} heading */
function scopeOf(heading) {
  let box = parentOf(heading) ?? heading;
  const isTitleBar = () =>
    box.matches('header, hgroup, legend, summary, [class*=head i], [class*=title i]') || box.firstElementChild === box.lastElementChild;
  for (let depth = 0; depth < 3 && !box.matches('body') && isTitleBar(); depth++) box = parentOf(box) ?? box;
  return box;
}

/** Many dialogs say what they are only by their class. @param {Element} box @param {boolean} inDialog */
function isDialog(box, inDialog) {
  if (box.matches(DIALOGS)) return true;
  const hinted = !inDialog && /modal|dialog|popup|confirm/i.test(`${box.getAttribute('class')} ${box.getAttribute('id')}`);
  return hinted && !box.matches('html, body') && getComputedStyle(box).position === 'fixed';
}

/** A dialog's title and text, less its controls and any list that it offers to choose from. @param {Element} dialog */
function questionOf(dialog) {
  const isChoice = (/** @type {Element} */ e) => e.matches('tr, li') && e.querySelector('button, input, a[href]') !== null;
  const texts = runsOf([dialog], (e) => isControl(e) || e.matches(ASIDES) || isChoice(e)).map((run) => run.text);
  return tidy([...new Set([nameOf(dialog), ...texts])].join(' '), 400);
}
