// How results become text or bytes, a batch at a time.
import { NPY_MAGIC } from '../read/npy.js';
import { knownSize } from '../read/rows.js';
import { inputError, printable, quote, shapeText, usageError } from '../terminal.js';
import { floatText } from './floats.js';

/** @typedef {{name: string, data: any, shape: number[], dtype: string}} Result */

/**
 * @typedef {object} Format
 * @property {(results: Result[], isFirst: boolean) => string | Uint8Array} batch
 * @property {string} [closing]
 * @property {(results: Result[], rows: number) => Uint8Array} [header] Written first and last.
 * @property {boolean} [isTable] Whether every row must have one shape.
 */

/**
 * @param {number} count
 * @param {string} separator
 * @param {(index: number) => string} textAt
 */
function listed(count, separator, textAt) {
  let text = count ? textAt(0) : '';
  for (let index = 1; index < count; index++) text += separator + textAt(index);
  return text;
}

/** @param {string} text */
const jsonText = (text) => printable(JSON.stringify(text));

/**
 * @param {string} dtype
 * @returns {(value: any) => string}
 */
function jsonWriter(dtype) {
  if (dtype === 'string') return jsonText;
  if (dtype === 'bool') return (value) => String(Boolean(value));
  if (!dtype.includes('float')) return String;
  return (value) => (Number.isFinite(value) ? floatText(value) : 'null');
}

/**
 * The text of each row of a result, as nested lists.
 * @param {Result} result
 * @returns {(row: number) => string}
 */
function jsonLists({ data, shape, dtype }) {
  const toText = jsonWriter(dtype);
  /** The part at `index` among those of the first `axis` axes. @type {(axis: number, index: number) => string} */
  const part = (axis, index) => {
    if (axis === shape.length) return toText(data[index]);
    const length = shape[axis];
    return `[${listed(length, ',', (at) => part(axis + 1, index * length + at))}]`;
  };
  return (row) => part(1, row);
}

/**
 * @param {Result[]} results
 * @param {string} separator
 */
function jsonRows(results, separator) {
  const [rows] = results[0].shape;
  const lists = results.map(jsonLists);
  if (results.length === 1) return listed(rows, separator, lists[0]);
  const keys = results.map(({ name }) => jsonText(name));
  const object = (/** @type {number} */ row) =>
    `{${listed(keys.length, ',', (at) => `${keys[at]}:${lists[at](row)}`)}}`;
  return listed(rows, separator, object);
}

/** An apostrophe keeps a spreadsheet from running it as a formula. @param {string} text */
function csvText(text) {
  const inert = printable(/^(\s*[-=+@＝＋－＠]|[\t\r\n])/.test(text) ? `'${text}` : text);
  return /^$|[",;\t\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** @param {Result} result */
function csvNames({ name, shape }) {
  const length = knownSize(shape.slice(1));
  return Array.from({ length }, (_, at) => csvText(length === 1 ? name : `${name}_${at}`));
}

/** @type {Format['batch']} */
function csvBatch(results, isFirst) {
  const parts = results.flatMap(({ data, shape, dtype }) => {
    const width = knownSize(shape.slice(1));
    /** @type {(value: any) => string} */
    const toText = dtype === 'string' ? csvText : dtype.includes('float') ? floatText : String;
    const cells = (/** @type {number} */ row) =>
      listed(width, ',', (at) => toText(data[row * width + at]));
    return width ? [cells] : [];
  });
  const line = (/** @type {number} */ row) => listed(parts.length, ',', (at) => parts[at](row));
  const header = isFirst ? `${results.flatMap(csvNames)}\n` : '';
  return `${header}${listed(results[0].shape[0], '\n', line)}\n`;
}

/**
 * Has one length whatever the count of rows, so that it can be rewritten.
 * @param {Result[]} results
 * @param {number} rows
 */
function npyHeader([{ name, data, shape, dtype }, ...others], rows) {
  if (others.length) throw usageError('A .npy file holds one output: choose it with --layer.');
  if (dtype === 'string') throw usageError(`The output ${quote(name)} is text: write JSON or CSV.`);
  const descr = `<${dtype === 'bfloat16' ? 'f' : dtype[0]}${data.BYTES_PER_ELEMENT}`;
  const sizes = [rows, ...shape.slice(1)].map((size) => `${size},`).join(' ');
  const text = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${sizes})}`;
  const length = 192 - 10;
  return Buffer.from(
    `${NPY_MAGIC}\x01\0${String.fromCharCode(length)}\0${text.padEnd(length - 1)}\n`,
    'latin1',
  );
}

/** @type {Record<string, Format>} */
export const FORMATS = {
  json: {
    batch: (results, isFirst) => `${isFirst ? '[' : ','}\n${jsonRows(results, ',\n')}`,
    closing: '\n]\n',
  },
  jsonl: { batch: (results) => `${jsonRows(results, '\n')}\n` },
  csv: { batch: csvBatch, isTable: true },
  npy: {
    batch: ([{ data }]) => new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
    header: npyHeader,
    isTable: true,
  },
};

/**
 * @param {Result[]} first
 * @param {Result[]} later
 */
export function checkSameShapes(first, later) {
  later.forEach(({ name, shape }, index) => {
    const old = first[index].shape;
    if (old.length === shape.length && shape.every((size, axis) => !axis || size === old[axis]))
      return;
    const [was, is] = [old, shape].map((sizes) => shapeText(sizes.slice(1)));
    throw inputError(`Rows of the output ${quote(name)} are both ${was} and ${is}: write JSON.`);
  });
}
