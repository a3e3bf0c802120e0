import { BOOL, DTYPES, FLOAT32, INT64, STRING } from './dtypes.js';
import { KerasmError } from './errors.js';
import { MAX_RANK } from './layout.js';
import { hostRefusal } from './refusals.js';

/**
 * An input in the form that crosses into wasm. See `km_feed` in include/kerasm.h.
 * @typedef {object} Feed
 * @property {number} dtype
 * @property {ArrayLike<number>} shape
 * @property {any} data A list whose values become `dtype` as they are copied in.
 * @property {boolean} isFlat
 * @property {Int32Array} [coordinates] For a sparse one: a row and a column for each value.
 */

/** @type {Record<string, import('./dtypes.js').Dtype>} */
const DTYPE_OF_ARRAY = {
  Float32Array: 'float32',
  Int32Array: 'int32',
  BigInt64Array: 'int64',
  Uint8Array: 'uint8',
  Uint8ClampedArray: 'uint8',
  Int8Array: 'int8',
  Int16Array: 'int16',
  Uint16Array: 'uint16',
  Uint32Array: 'uint32',
};

/** @param {string} message */
const refusal = (message) => new KerasmError('bad-input', message);

/** @type {(value: unknown) => boolean} */
const isTyped = (value) => ArrayBuffer.isView(value) && 'length' in value;

/** @type {(value: unknown) => boolean} */
const isList = (value) => Array.isArray(value) || isTyped(value);

/**
 * Writes the two halves of each, since making a BigInt is slow.
 * @param {ArrayLike<number>} values Safe integers.
 */
function toInt64(values) {
  const halves = new Int32Array(2 * values.length);
  for (let at = 0; at < values.length; at++) {
    halves[2 * at] = values[at];
    halves[2 * at + 1] = Math.floor(values[at] / 2 ** 32);
  }
  return new BigInt64Array(halves.buffer);
}

/**
 * Plain values in the dtype that loses least; C then casts them to the input's own.
 * @param {any} values
 * @returns {{dtype: number, data: any}}
 */
function typed(values) {
  const dtype = DTYPES.indexOf(DTYPE_OF_ARRAY[values[Symbol.toStringTag]]);
  if (dtype >= 0) return { dtype, data: values };
  const isText = typeof values[0] === 'string';
  const isUniform = isTyped(values);
  if (isUniform && typeof values[0] === 'bigint') return { dtype: INT64, data: values };
  let allWhole = true;
  let fitFloats = true;
  let allBooleans = values.length > 0;
  let hasBigInts = false;
  for (let at = 0; at < values.length && (allWhole || !isUniform); at++) {
    const value = values[at];
    allBooleans &&= typeof value === 'boolean';
    if (typeof value === 'number' && !isText) {
      allWhole &&= Number.isSafeInteger(value);
      fitFloats &&= Math.abs(value) <= 2 ** 24;
    } else if (typeof value === 'bigint' && !isText) {
      hasBigInts = true;
    } else if (typeof value !== (isText ? 'string' : 'boolean')) {
      const found = value === null ? 'null' : Array.isArray(value) ? 'a list' : typeof value;
      throw refusal(`holds ${found} among its ${isText ? 'strings' : 'numbers'}.`);
    }
  }
  if (isText || allBooleans) return { dtype: isText ? STRING : BOOL, data: values };
  if (!allWhole) return { dtype: FLOAT32, data: hasBigInts ? values.map(Number) : values };
  if (hasBigInts) return { dtype: INT64, data: values.map(BigInt) };
  if (!fitFloats) return { dtype: INT64, data: toInt64(values) };
  // An empty array of big integers could not be copied to floats.
  return { dtype: FLOAT32, data: values.length ? values : [] };
}

/** @param {any[]} nested */
function flattened(nested) {
  /** @type {number[]} */
  const shape = [];
  let level = [nested];
  while (isList(level[0]) && shape.length <= MAX_RANK) {
    const { length } = level[0];
    /** @type {any[]} */
    const next = [];
    for (const list of level) {
      if (!isList(list) || list.length !== length) {
        throw refusal('is ragged. Pad its rows to one length, and mask the padding.');
      }
      for (let at = 0; at < length; at++) next.push(list[at]);
    }
    shape.push(length);
    level = next;
  }
  return { data: level, shape };
}

/** @param {any} shape */
function countOf(shape) {
  const isShape = isList(shape) && shape.length <= MAX_RANK;
  let count = 1;
  for (const size of isShape ? shape : [-1]) {
    if (!Number.isInteger(size) || size < 0 || size >= 2 ** 31) {
      throw refusal(`needs a shape of up to ${MAX_RANK} sizes, not [${shape}].`);
    }
    count *= size;
  }
  return count;
}

/**
 * @param {{indices: any, values: any, shape: any}} input
 * @returns {Feed}
 */
function sparseFeed({ indices, values, shape }) {
  countOf(shape);
  const rank = shape.length;
  if (!rank || !isList(indices) || !isList(values) || indices.length !== values.length * rank) {
    throw refusal(`is sparse, and needs ${rank} indices for each of its values, in one flat list.`);
  }
  const coordinates = new Int32Array(2 * values.length);
  for (let at = 0; at < indices.length; at++) {
    const [index, axis] = [Number(indices[at]), at % rank];
    if (!Number.isInteger(index) || index < 0 || index >= shape[axis]) {
      throw refusal(`has the sparse index ${index} on axis ${axis}, outside the shape [${shape}].`);
    }
    const slot = 2 * Math.floor(at / rank) + Number(axis === rank - 1);
    coordinates[slot] = coordinates[slot] * shape[axis] + index;
  }
  const isPlain = isTyped(values) && typeof values[0] === 'number';
  const data = isPlain ? values : Float32Array.from(values, Number);
  return { dtype: FLOAT32, shape, data, isFlat: false, coordinates };
}

/**
 * Checks one input as a caller gave it. A refusal's message reads on from the input's name.
 * @param {any} input
 * @returns {Feed}
 */
export function toFeed(input) {
  if (isTyped(input)) return { shape: [countOf([input.length])], ...typed(input), isFlat: true };
  if (['number', 'bigint', 'boolean', 'string'].includes(typeof input)) {
    return { ...typed([input]), shape: [1], isFlat: true };
  }
  if (input?.indices) return sparseFeed(input);
  const { data, shape } = Array.isArray(input) ? flattened(input) : (input ?? {});
  if (!isList(data)) {
    throw refusal(
      'must be a typed array, nested arrays, {data, shape} or {indices, values, shape}.',
    );
  }
  const count = countOf(shape);
  if (count !== data.length) {
    throw refusal(`has ${data.length} values, but its shape [${shape}] needs ${count}.`);
  }
  return { ...typed(data), shape, isFlat: false };
}

/**
 * @param {any[]} inputs
 * @param {(index: number) => string} inputName For errors.
 */
export const feedsOf = (inputs, inputName) =>
  inputs.map((input, index) => {
    try {
      return toFeed(input);
    } catch (error) {
      const name = JSON.stringify(inputName(index));
      throw error instanceof KerasmError
        ? new KerasmError(error.code, `Input ${name} ${error.message}`)
        : hostRefusal(error, `the input ${name}`);
    }
  });
