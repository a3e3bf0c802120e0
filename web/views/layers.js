// The table of layers, and the facts about the chosen one.
import { bar, button, choiceGroup, element, hint } from '../dom.js';
import { formatCount, formatShapes, formatTime } from '../format.js';

/** @typedef {import('../worker/describe.js').LayerInfo} LayerInfo */
/** @typedef {import('../worker/times.js').LayerTime} LayerTime */

const MOST_ROWS = 2000;

/** @param {LayerTime | undefined} time */
function describeTime(time) {
  if (!time) return '';
  if (time.ms) return formatTime(time.ms);
  return time.note ?? 'none';
}

/** @param {LayerInfo} layer @param {LayerTime | undefined} time */
export function layerFacts(layer, time) {
  const facts = Object.entries({
    Type: layer.className,
    Input: formatShapes(layer.inputShapes),
    Output: formatShapes(layer.outputShapes),
    Parameters: formatCount(layer.parameters),
    Time: describeTime(time),
  }).filter(([, text]) => text);
  const items = facts.flatMap(([term, text]) => [element('dt', {}, term), element('dd', {}, text)]);
  return [element('h3', {}, layer.name), element('dl', {}, ...items)];
}

/** @param {HTMLElement} frame @param {LayerInfo[]} layers @param {(at: number) => void} choose */
export function showTable(frame, layers, choose) {
  /** @type {(tag: 'th' | 'td', cells: (string | Node)[]) => HTMLTableRowElement} */
  const row = (tag, cells) =>
    element(
      'tr',
      {},
      ...cells.map((cell, at) => element(tag, { className: at > 3 ? 'number' : '' }, cell)),
    );
  const buttons = layers
    .slice(0, MOST_ROWS)
    .map(({ name }, at) => button(name, () => choose(at), 'link'));
  const rows = buttons.map((name, at) => {
    const { className, inputShapes, outputShapes, parameters } = layers[at];
    const shapes = [inputShapes, outputShapes].map(formatShapes);
    return row('td', [name, className, ...shapes, formatCount(parameters), '', '']);
  });
  const head = row('th', ['Name', 'Type', 'Input', 'Output', 'Parameters', 'Time', 'Relative']);
  frame.replaceChildren(
    element('table', {}, element('thead', {}, head), element('tbody', {}, ...rows)),
  );
  if (layers.length > MOST_ROWS) {
    frame.append(
      hint(`These are the first ${formatCount(MOST_ROWS)} of ${formatCount(layers.length)}.`),
    );
  }
  return {
    mark: choiceGroup(buttons),
    /** @param {LayerTime[]} times */
    showTimes(times) {
      const longest = times.reduce((most, { ms }) => Math.max(most, ms), 0);
      rows.forEach(({ cells }, at) => {
        const time = describeTime(times[at]);
        Object.assign(cells[5], { textContent: time.replace(/ into .*/s, ''), title: time });
        cells[6].replaceChildren(bar(times[at].ms / longest));
      });
    },
  };
}
