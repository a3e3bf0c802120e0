// Fitting rows of values to a model's inputs.
import { inputError, plural, quote, shapeText } from '../terminal.js';

/** @typedef {{name: string, shape: readonly (number | null)[], dtype: string, unknownRank?: true}} Input */
/** @typedef {{data: any, shape: number[]}} Tensor */

/** @param {readonly (number | null)[]} shape */
export const knownSize = (shape) =>
  shape.reduce((/** @type {number} */ product, size) => product * (size ?? 1), 1);

/** The values in one row, or nothing when that may vary. @param {Input} input */
export const widthOf = ({ shape, unknownRank }) =>
  unknownRank || shape.includes(null, 1) ? undefined : knownSize(shape.slice(1));

/**
 * A flat row takes the input's shape; any other keeps its own, for `predict` to judge.
 * @param {number[]} shape
 * @param {Input} input
 */
export function fittedShape(shape, input) {
  const wanted = input.shape.slice(1);
  const unknown = wanted.filter((size) => size === null).length;
  if (shape.length > 1 || input.unknownRank) return shape;
  const rest = knownSize(shape) / knownSize(wanted);
  if (unknown === 1 ? Number.isInteger(rest) : unknown === 0 && rest === 1) {
    return wanted.map((size) => size ?? rest);
  }
  throw inputError(
    `a flat row of ${plural(knownSize(shape), 'value')} cannot fill the input ` +
      `${quote(input.name)}, whose rows are ${shapeText(wanted)}.`,
  );
}

/** @param {string} text */
export function checkedText(text) {
  if (!text.includes('\ufffd')) return text;
  throw inputError(`${quote(text)} is in another encoding: give it, as --encoding windows-1252.`);
}

/**
 * @param {unknown} value
 * @param {Input} input
 */
export function checkedValue(value, { dtype, name }) {
  if (dtype === 'float32' && typeof value === 'number') return value;
  if (dtype === 'string' && typeof value === 'string') return checkedText(value);
  if (dtype !== 'string' && ['number', 'bigint', 'boolean'].includes(typeof value)) {
    if (dtype === 'int64' && typeof value === 'bigint' && BigInt.asIntN(64, value) === value) {
      return value;
    }
    const number = Number(value);
    if (!dtype.includes('int') || Number.isSafeInteger(number)) return number;
  }
  const found = typeof value === 'string' ? `the text ${quote(value)}` : value;
  const shown = value && typeof value === 'object' ? 'an object' : found;
  throw inputError(`the input ${quote(name)} takes ${dtype} values, but found ${shown}.`);
}

/** An integer too long for a double stays exact. @param {string} text */
export const toNumber = (text) => (/^-?\d{16,20}$/.test(text) ? BigInt(text) : Number(text));

/**
 * Runs `read`, and says where in the file any fault of the input lies.
 * @template T
 * @param {import('./source.js').Source} source
 * @param {string} place
 * @param {() => T} read
 */
export function at(source, place, read) {
  try {
    return read();
  } catch (thrown) {
    const error = /** @type {any} */ (thrown);
    throw error.code === 'bad-input' ? source.error(error.message, place) : error;
  }
}
