// Shows each row of a tensor in the way that suits its shape and values.
import { box, element, hint, warning } from '../dom.js';
import { formatCount, formatList, formatShape } from '../format.js';
import { mapsView } from './maps.js';
import { scoresView } from './scores.js';

/**
 * @typedef {object} Context What is known beside a tensor.
 * @property {number} rows How many the input had.
 * @property {boolean} channelsFirst
 * @property {boolean} isOutput
 * @property {string[]} names Of the classes.
 * @property {ImageData} [picture] The input.
 * @property {string} [showAs] The user's choice for maps.
 */
/** @typedef {Context & {isProbability: boolean, isInteger: boolean}} Reading */
/** @typedef {{parts: HTMLElement[], answer: string}} View `answer` says it in one line, if that can be done. */
/** @typedef {import('../worker/model.js').Shown} Shown */

const MOST_ROWS = 1000;
const MOST_ROWS_OF_PICTURES = 8;
const MOST_WORDS = 200;

/** @param {number[]} sizes */
export const isMap = (sizes) => sizes.filter((size) => size > 1).length > 1;

/** The sizes of one row. A first axis that is not the input's is no batch. @param {Shown} tensor @param {number} rows */
export const rowSizes = ({ shape }, rows) =>
  shape[0] === rows || shape[0] === 1 ? shape.slice(1) : shape;

/** @param {Shown['data']} row @param {number[]} sizes @param {Reading} reading @returns {View} */
function rowView(row, sizes, reading) {
  if (Array.isArray(row)) {
    const words = row.slice(0, MOST_WORDS).join(' · ');
    return { parts: [box('words', words)], answer: words };
  }
  const values = Float64Array.from(/** @type {Int32Array} */ (row), Number);
  const view = isMap(sizes) ? mapsView(values, sizes, reading) : scoresView(values, reading);
  if (!values.every(Number.isFinite)) view.parts.push(warning('Some values are NaN or infinite.'));
  return view;
}

/** A row that has an answer is one line, which unfolds. @param {View} view @param {number} at */
function numbered({ parts, answer }, at) {
  const summary = element('summary', {}, element('span', {}, `Row ${at + 1}`), ' ', answer);
  return element('details', { className: 'row', open: !answer }, summary, box('stack', ...parts));
}

/** @param {Shown} tensor @param {Context} context */
export function tensorView(tensor, context) {
  const { name, data, shape, dtype, isProbability } = tensor;
  const figure = element('figure', {}, element('figcaption', {}, `${name} ${formatShape(shape)}`));
  if (!data.length) {
    figure.append(hint('It is empty.'));
    return { figure, answer: '' };
  }
  const sizes = rowSizes(tensor, context.rows);
  const count = sizes.length < shape.length ? shape[0] : 1;
  const length = data.length / count;
  const reading = { ...context, isProbability, isInteger: dtype !== 'float32' };
  const most = context.isOutput && !isMap(sizes) ? MOST_ROWS : MOST_ROWS_OF_PICTURES;
  const views = Array.from({ length: Math.min(count, most) }, (_, at) =>
    rowView(data.slice(at * length, (at + 1) * length), sizes, reading),
  );
  figure.append(count > 1 ? box('rows', ...views.map(numbered)) : box('stack', ...views[0].parts));
  if (views.length < count)
    figure.append(hint(`These are the first ${formatCount(views.length)} rows.`));
  const answers = views.map(({ answer }) => answer).filter(Boolean);
  return { figure, answer: formatList(answers, 3, '; ') };
}
