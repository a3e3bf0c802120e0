// How results become text or bytes, a batch at a time.
import { NPY_MAGIC } from '../read/npy.js';
import { knownSize } from '../read/rows.js';
import { inputError, printable, quote, shapeText, usageError } from '../terminal.js';

/** @typedef {import('./pen.js').Pen} Pen */
/** @typedef {{name: string, data: any, shape: number[], dtype: string}} Result */

/**
 * @typedef {object} Format
 * @property {(pen: Pen, results: Result[], isFirst: boolean) => void} batch
 * @property {string} [closing]
 * @property {(results: Result[], rows: number) => Uint8Array} [header] Written first and last.
 * @property {boolean} [isTable] Whether every row must have one shape.
 */

/** @param {string} text */
const jsonText = (text) => printable(JSON.stringify(text));

/**
 * @param {Pen} pen
 * @param {any} value
 * @param {string} dtype
 */
function jsonValue(pen, value, dtype) {
  if (dtype === 'string') pen.text(jsonText(value));
  else if (dtype === 'bool') pen.text(String(Boolean(value)));
  else if (dtype !== 'float32') pen.text(String(value));
  else if (Number.isFinite(value)) pen.float(value);
  else pen.text('null');
}

/**
 * The part of a result at `index` among those of its first `axis` axes, as nested lists.
 * @param {Pen} pen
 * @param {Result} result
 * @param {number} axis
 * @param {number} index
 */
function jsonPart(pen, result, axis, index) {
  const { data, shape, dtype } = result;
  if (axis === shape.length) return jsonValue(pen, data[index], dtype);
  pen.mark('[');
  for (let at = 0; at < shape[axis]; at++) {
    if (at) pen.mark(',');
    const inner = index * shape[axis] + at;
    if (axis + 1 === shape.length) jsonValue(pen, data[inner], dtype);
    else jsonPart(pen, result, axis + 1, inner);
  }
  pen.mark(']');
}

/**
 * @param {Pen} pen
 * @param {Result[]} results
 * @returns {(row: number) => void}
 */
function jsonRowWriter(pen, results) {
  if (results.length === 1) return (row) => jsonPart(pen, results[0], 1, row);
  const keys = results.map(({ name }, at) => `${at ? ',' : '{'}${jsonText(name)}:`);
  return (row) => {
    results.forEach((result, at) => {
      pen.text(keys[at]);
      jsonPart(pen, result, 1, row);
    });
    pen.mark('}');
  };
}

/** @type {Format['batch']} */
function jsonBatch(pen, results, isFirst) {
  const writeRow = jsonRowWriter(pen, results);
  for (let row = 0; row < results[0].shape[0]; row++) {
    pen.mark(isFirst && !row ? '[' : ',');
    pen.mark('\n');
    writeRow(row);
  }
}

/** @type {Format['batch']} */
function jsonLinesBatch(pen, results) {
  const writeRow = jsonRowWriter(pen, results);
  for (let row = 0; row < results[0].shape[0]; row++) {
    writeRow(row);
    pen.mark('\n');
  }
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
function csvBatch(pen, results, isFirst) {
  if (isFirst) pen.text(`${results.flatMap(csvNames)}\n`);
  const [rows] = results[0].shape;
  for (let row = 0; row < rows; row++) {
    let cells = 0;
    for (const { data, dtype } of results) {
      const width = data.length / rows;
      for (let at = row * width; at < (row + 1) * width; at++) {
        if (cells++) pen.mark(',');
        if (dtype === 'float32') pen.float(data[at]);
        else pen.text(dtype === 'string' ? csvText(data[at]) : String(data[at]));
      }
    }
    pen.mark('\n');
  }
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
  json: { batch: jsonBatch, closing: '\n]\n' },
  jsonl: { batch: jsonLinesBatch },
  csv: { batch: csvBatch, isTable: true },
  npy: {
    batch: (pen, [{ data }]) =>
      pen.bytes(new Uint8Array(data.buffer, data.byteOffset, data.byteLength)),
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
