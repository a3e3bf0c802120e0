// Rows and columns that are no picture, such as boxes, key points or a sequence.
import { topK } from 'kerasm/top-k';
import { box, element, hint } from '../dom.js';
import { formatCount, formatList, formatValue } from '../format.js';
import { heat, paint, scaleOf, tile } from './canvas.js';
import { sumsToOne } from './values.js';

const MOST_COLUMNS = 8;
const MOST_ROWS = 200;

/** The likeliest class of each row, if they are probabilities. @param {Float64Array} values @param {number} columns @param {string[]} names */
function likeliestOf(values, columns, names) {
  if (!sumsToOne(values, columns)) return '';
  const best = topK({ data: values, shape: [values.length / columns, columns] }, 1).flat();
  return formatList(
    best.map(({ index }) => (names.length === columns && names[index]) || String(index)),
    MOST_ROWS,
  );
}

/** @param {Float64Array} values @param {number} columns */
function numbersTable(values, columns) {
  const count = values.length / columns;
  const rows = Array.from({ length: Math.min(count, MOST_ROWS) }, (_, row) => {
    const cells = Array.from(values.subarray(row * columns, (row + 1) * columns), formatValue);
    return element(
      'tr',
      {},
      element('th', {}, String(row)),
      ...cells.map((cell) => element('td', {}, cell)),
    );
  });
  const note =
    count > MOST_ROWS ? [hint(`These are the first ${MOST_ROWS} of ${formatCount(count)}.`)] : [];
  return box('numbers', element('table', {}, ...rows), ...note);
}

/**
 * @param {Float64Array} values @param {number} columns @param {import('./tensor.js').Reading} reading
 * @returns {import('./tensor.js').View}
 */
export function matrixView(values, columns, reading) {
  const answer = reading.isOutput ? likeliestOf(values, columns, reading.names) : '';
  if (reading.isOutput && columns <= MOST_COLUMNS)
    return { parts: [numbersTable(values, columns)], answer };
  const { share, note } = scaleOf(values, reading);
  const canvas = paint([values.length / columns, columns], (at, band) =>
    heat(share(values[at]), band),
  );
  return { parts: [tile('All values', canvas), note], answer };
}
