/** @typedef {'float32'|'int32'|'int64'|'bool'|'uint8'|'int8'|'int16'|'uint16'|'uint32'|'string'} Dtype */
/** @typedef {Float32Array|Int32Array|BigInt64Array|Uint8Array|Int8Array|Int16Array|Uint16Array|Uint32Array} NumericArray */

/**
 * @typedef {object} Tensor
 * @property {NumericArray | string[]} data Row-major.
 * @property {number[]} shape
 * @property {Dtype} dtype
 */

/**
 * The names of `km_dtype`, in its order.
 * @type {Dtype[]}
 */
export const DTYPES = [
  'float32',
  'int32',
  'int64',
  'bool',
  'uint8',
  'int8',
  'int16',
  'uint16',
  'uint32',
  'string',
];

/** How each dtype lies in memory. A string is the address of its `km_string`. */
export const ARRAYS = [
  Float32Array,
  Int32Array,
  BigInt64Array,
  Uint8Array,
  Uint8Array,
  Int8Array,
  Int16Array,
  Uint16Array,
  Uint32Array,
  Uint32Array,
];

export const [FLOAT32, INT32, INT64, BOOL] = [0, 1, 2, 3];
export const STRING = 9;
