// How results become text or bytes, a batch at a time.
import { NPY_MAGIC } from '../read/npy.js';
import { knownSize } from '../read/rows.js';
import { inputError, printable, quote, shapeText, usageError } from '../terminal.js';

/** @typedef {{name: string, data: any, shape: number[], dtype: string}} Result */

/**
 * @typedef {object} Format
 * @property {(results: Result[], isFirst: boolean) => string | Uint8Array} batch
 * @property {string} [closing]
 * @property {(results: Result[], rows: number) => Uint8Array} [header] Written first and last.
 * @property {boolean} [isTable] Whether every row must have one shape.
 */

/** The shortest digits that read back as this float32. @param {number} value */
function floatText(value) {
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(Number(value.toPrecision(9)));
}

/**
 * @param {any} value
 * @param {string} dtype
 */
function jsonValue(value, dtype) {
  if (dtype === 'string') return printable(JSON.stringify(value));
  if (dtype === 'bool') return String(Boolean(value));
  if (typeof value === 'bigint' || !dtype.includes('float')) return String(value);
  return Number.isFinite(value) ? floatText(value) : 'null';
}

/**
 * The part of a result at `index` among those of its first `axis` axes, as nested lists.
 * @param {Result} result
 * @param {number} axis
 * @param {number} index
 * @returns {string}
 */
function jsonPart(result, axis, index) {
  const length = result.shape[axis];
  if (length === undefined) return jsonValue(result.data[index], result.dtype);
  return `[${Array.from({ length }, (_, at) => jsonPart(result, axis + 1, index * length + at))}]`;
}

/** @param {Result[]} results */
function jsonRows(results) {
  return Array.from({ length: results[0].shape[0] }, (_, row) => {
    if (results.length === 1) return jsonPart(results[0], 1, row);
    return `{${results.map((result) => `${jsonValue(result.name, 'string')}:${jsonPart(result, 1, row)}`)}}`;
  });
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
  const rows = Array.from({ length: results[0].shape[0] }, (_, row) =>
    results.flatMap(({ data, shape, dtype }) => {
      const width = knownSize(shape.slice(1));
      const toText = dtype === 'string' ? csvText : dtype.includes('float') ? floatText : String;
      return Array.from(data.slice(row * width, (row + 1) * width), (/** @type {never} */ value) =>
        toText(value),
      );
    }),
  );
  if (isFirst) rows.unshift(results.flatMap(csvNames));
  return `${rows.join('\n')}\n`;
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
    batch: (results, isFirst) => `${isFirst ? '[' : ','}\n${jsonRows(results).join(',\n')}`,
    closing: '\n]\n',
  },
  jsonl: { batch: (results) => `${jsonRows(results).join('\n')}\n` },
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
    const [was, is] = [first[index].shape, shape].map((sizes) => shapeText(sizes.slice(1)));
    if (was === is) return;
    throw inputError(`Rows of the output ${quote(name)} are both ${was} and ${is}: write JSON.`);
  });
}
