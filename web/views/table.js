// The table of layers. It sorts and filters, and shows a long list a page at a time.

import { knownSize } from '../../js/cli/read/rows.js';
import { bar, box, button, byId, choiceGroup, element, hint, reveal } from '../dom.js';
import { formatCount, formatName, formatShapes } from '../format.js';
import { describeTime } from './facts.js';

/** @typedef {import('../worker/describe.js').LayerInfo} LayerInfo */
/** @typedef {import('../worker/times.js').LayerTime} LayerTime */

const PAGE = 200;
const { compare } = new Intl.Collator('en', { numeric: true });

/** @param {import('../format.js').Shape[]} shapes */
const sizeOf = (shapes) => shapes.reduce((sum, shape) => sum + knownSize(shape ?? []), 0);

/** What each column sorts by. @type {Record<string, (layer: LayerInfo, time?: LayerTime) => string | number>} */
const COLUMNS = {
  Name: ({ name }) => name,
  Time: (_, time) => time?.ms ?? 0,
  Type: ({ className }) => className,
  Input: ({ inputShapes }) => sizeOf(inputShapes),
  Output: ({ outputShapes }) => sizeOf(outputShapes),
  Parameters: ({ parameters }) => parameters,
};

export class LayerTable {
  #frame = byId('table');
  #filter = /** @type {HTMLInputElement} */ (byId('filter'));
  #layers;
  #choose;
  /** @type {LayerTime[]} */
  #times = [];
  /** With no column, the layers are in the order in which they run. */
  #sort = { column: '', isReversed: false };
  /** The positions of the layers that pass the filter, sorted. @type {number[]} */
  #order = [];
  #page = 0;
  #chosen = 0;
  /** @type {Map<number, HTMLButtonElement>} */
  #buttons = new Map();

  /** @param {LayerInfo[]} layers @param {(at: number) => void} choose */
  constructor(layers, choose) {
    this.#layers = layers;
    this.#choose = choose;
    this.#filter.value = '';
    this.#filter.oninput = () => this.#arrange(0);
    this.#arrange(0);
  }

  /** @param {LayerTime[]} times */
  showTimes(times) {
    this.#times = times;
    this.#arrange(this.#page);
  }

  /** Marks a layer, and brings its row into the frame. @param {number} at */
  mark(at) {
    this.#chosen = at;
    const place = this.#order.indexOf(at);
    if (place >= 0 && !this.#buttons.has(at)) this.#draw(Math.floor(place / PAGE));
    this.#markChosen();
    const row = this.#buttons.get(at);
    if (row) reveal(this.#frame, row, this.#frame.querySelector('thead')?.offsetHeight);
  }

  #markChosen() {
    choiceGroup([...this.#buttons.values()])([...this.#buttons.keys()].indexOf(this.#chosen));
  }

  /** A column sorts one way, then the other, then not at all. @param {string} column */
  #sortBy(column) {
    const isAgain = column === this.#sort.column;
    this.#sort = { column: isAgain && this.#sort.isReversed ? '' : column, isReversed: isAgain };
    this.#arrange(0);
    this.#frame.scrollTop = 0;
  }

  /** @param {number} page */
  #arrange(page) {
    const wanted = this.#filter.value.trim().toLowerCase();
    this.#order = this.#layers.flatMap(({ name, className }, at) =>
      `${name}\n${className}`.toLowerCase().includes(wanted) ? at : [],
    );
    const { column, isReversed } = this.#sort;
    if (column) {
      const keys = this.#layers.map((layer, at) => COLUMNS[column](layer, this.#times[at]));
      /** Words go from A, and numbers from the largest. @type {(a: any, b: any) => number} */
      const byKey = (a, b) => (typeof a === 'string' ? compare(a, b) : b - a);
      this.#order.sort((a, b) => byKey(keys[a], keys[b]) * (isReversed ? -1 : 1));
    }
    this.#draw(page);
  }

  /** @param {string} column */
  #heading(column) {
    const cell = element(
      'th',
      { className: column.toLowerCase() },
      button(column, () => this.#sortBy(column), 'link'),
    );
    const isWords = column === 'Name' || column === 'Type';
    if (column === this.#sort.column)
      cell.ariaSort = isWords === this.#sort.isReversed ? 'descending' : 'ascending';
    return cell;
  }

  /** @param {number} at @param {number} longest */
  #row(at, longest) {
    const { name, className, inputShapes, outputShapes, parameters } = this.#layers[at];
    const link = Object.assign(
      button(formatName(name, 40), () => this.#choose(at), 'link'),
      { title: name },
    );
    this.#buttons.set(at, link);
    const time = describeTime(this.#times[at]);
    const timed = box(
      '',
      element('span', { title: time }, time.replace(/ (into|in its) .*/s, '')),
      bar((this.#times[at]?.ms ?? 0) / longest),
    );
    const cells = [
      link,
      timed,
      className,
      formatShapes(inputShapes),
      formatShapes(outputShapes),
      formatCount(parameters),
    ];
    return element(
      'tr',
      {},
      ...Object.keys(COLUMNS).map((column, index) =>
        element('td', { className: column.toLowerCase() }, cells[index]),
      ),
    );
  }

  /** @param {number} page */
  #draw(page) {
    const controls = () => [...this.#frame.querySelectorAll('button')];
    const focused = controls().indexOf(/** @type {any} */ (document.activeElement));
    const longest = this.#times.reduce((most, { ms }) => Math.max(most, ms), 0);
    const shown = this.#order.slice(page * PAGE, (page + 1) * PAGE);
    this.#page = page;
    this.#buttons.clear();
    const head = element('tr', {}, ...Object.keys(COLUMNS).map((column) => this.#heading(column)));
    const rows = shown.map((at) => this.#row(at, longest));
    this.#frame.replaceChildren(
      element('table', {}, element('thead', {}, head), element('tbody', {}, ...rows)),
    );
    if (!rows.length) this.#frame.append(hint('Nothing has that name or type.'));
    this.#markChosen();
    controls()[focused]?.focus({ preventScroll: true });
    this.#showPager(shown.length);
  }

  /** @param {number} shown */
  #showPager(shown) {
    const [first, { length }] = [this.#page * PAGE, this.#order];
    byId('pager').hidden = length <= PAGE;
    byId('page').textContent =
      `${formatCount(first + 1)} to ${formatCount(first + shown)} of ${formatCount(length)}`;
    /** @type {(step: number) => () => void} */
    const turn = (step) => () => {
      this.#draw(this.#page + step);
      this.#frame.scrollTop = 0;
    };
    Object.assign(byId('earlier'), { disabled: !first, onclick: turn(-1) });
    Object.assign(byId('later'), { disabled: first + shown >= length, onclick: turn(1) });
  }
}
