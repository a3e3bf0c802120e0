// Rows of numbers, as people type them or paste them from a spreadsheet or from Python.
import { evidentDecimal, isNumber, numberReader } from '../../js/cli/read/numbers.js';
import { knownSize } from '../../js/cli/read/rows.js';
import { cellsOf, linesOf } from '../../js/text/cells.js';
import { formatCount, formatShape, plural } from '../format.js';

/** @typedef {import('./editor.js').Spec} Spec */
/** @typedef {{number: number, cells: string[]}} Line */

/**
 * Gives a flat list its shape: the last unknown size takes up the slack, and any others are 1.
 * @param {Spec} spec
 * @param {number} count
 */
export function fitShape({ name, shape }, count) {
  const free = shape.lastIndexOf(null);
  const unit = knownSize(shape);
  if (free < 0 ? count !== unit : !count || count % unit) {
    const needed = `${free < 0 || unit === 1 ? '' : 'a multiple of '}${plural(unit, 'value')}`;
    throw new Error(
      `${name} has shape ${formatShape(shape)}, so it needs ${needed}. It has ${formatCount(count)}.`,
    );
  }
  return shape.map((size, axis) => size ?? (axis === free ? count / unit : 1));
}

/** The lines of numbers, without any title and headings above them. @param {string} text @returns {Line[]} */
function dataLines(text) {
  const all = linesOf(text).map((line, at) => ({ line, number: at + 1 }));
  const filled = all.filter(({ line }) => /[^\s,;|"]/.test(line) && !/^\s*(#\s|"?sep=)/.test(line));
  const table = cellsOf(filled.map(({ line }) => line));
  const lines = table.map((cells, at) => ({ number: filled[at].number, cells }));
  const start = Math.max(
    0,
    lines.findIndex(({ cells }) => cells.some((cell) => cell.split(/\s+/).every(isNumber))),
  );
  const body = lines.slice(start);
  const margin = body.reduce(
    (least, { cells }) => Math.min(least, cells.findIndex(Boolean)),
    Infinity,
  );
  // Spaces part numbers only where nothing else does, or "1 234,5" would be two.
  const hasDelimiter = filled.slice(start).some(({ line }) => /[\t;|"]/.test(line));
  return body.map(({ number, cells }) => {
    const used = cells.slice(margin, cells.findLastIndex(Boolean) + 1);
    const split = (/** @type {string} */ cell) =>
      hasDelimiter && isNumber(cell) ? cell : cell.split(/[\s,]+/);
    return { number, cells: used.flatMap(split) };
  });
}

/** @param {Line[]} lines */
function valuesOf(lines) {
  const decimal = evidentDecimal(lines.flatMap(({ cells }) => cells));
  const toNumber = numberReader(decimal ?? 'point', true);
  return lines.flatMap(({ number, cells }) =>
    cells.map((cell) => {
      const place = lines.length > 1 ? `Line ${number}: ` : '';
      if (!cell) throw new Error(`${place}A value is missing.`);
      if (!isNumber(cell)) throw new Error(`${place}"${cell}" is not a number.`);
      if (!decimal && cell.includes(',')) {
        throw new Error(
          `${place}"${cell}" may be a fraction or thousands. Write it with a point, or with no mark.`,
        );
      }
      return Number(toNumber(cell));
    }),
  );
}

/**
 * Each line is a row, unless it takes several to make one.
 * @param {Spec} spec @param {Line[]} lines @param {number} count
 */
function shapeOf(spec, lines, count) {
  const [batch, ...sizes] = spec.shape;
  const unit = knownSize(sizes);
  const isFree = sizes.includes(null);
  if (lines.length === 1 || (!isFree && count === knownSize(spec.shape)))
    return fitShape(spec, count);
  const width = lines[0].cells.length;
  const fits = isFree || unit % width === 0 ? width : unit;
  const odd = lines.find(({ cells }) => cells.length !== fits);
  if (odd || (isFree && width % unit)) {
    const { number, cells } = odd ?? lines[0];
    const wanted =
      isFree && odd
        ? `line ${lines[0].number} has ${width}`
        : `a row of ${spec.name} has ${formatCount(unit)}`;
    throw new Error(`Line ${number} has ${plural(cells.length, 'value')}, but ${wanted}.`);
  }
  // A line with the values of one step belongs to a sequence, and a longer one is a sequence.
  if (!isFree || width === unit || batch !== null) return fitShape(spec, count);
  return [lines.length, ...fitShape({ ...spec, shape: sizes }, width)];
}

/** @param {string} text */
function parseLists(text) {
  try {
    const lists = JSON.parse(text);
    return lists.some(Array.isArray) ? lists : undefined;
  } catch {
    if (text.split('[').length === text.split(']').length) return undefined;
    throw new Error('Those brackets do not match. Check them, or leave them all out.');
  }
}

/**
 * @param {string} text Not empty.
 * @param {Spec} spec
 * @returns {unknown} Nested lists or a tensor, for `predict`.
 */
export function parseRows(text, spec) {
  const inner = text.trim().replace(/^(?:\w+\.)*\w+\((\[.*\])[^\]]*\)$/s, '$1');
  const isList = inner.startsWith('[');
  const lists = isList && parseLists(inner);
  if (lists) return lists;
  // NumPy wraps long rows, so only its brackets end one.
  const lines = dataLines(isList ? inner.replace(/[\s,[]+/g, ' ').replaceAll(']', '\n') : text);
  const data = Float64Array.from(valuesOf(lines));
  return { data, shape: lines.length ? shapeOf(spec, lines, data.length) : fitShape(spec, 0) };
}
