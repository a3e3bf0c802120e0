import { ARRAYS, DTYPES } from '../engine/dtypes.js';
import { hostRefusal } from '../engine/refusals.js';

/** @typedef {import('../engine/dtypes.js').Dtype} Dtype */
/** @typedef {import('../engine/engine.js').Engine} Engine */

/** @param {number[]} shape */
export const sizeOf = (shape) => shape.reduce((size, axis) => size * axis, 1);

/** @param {Dtype} dtype @returns {any} */
export const arrayType = (dtype) => ARRAYS[DTYPES.indexOf(dtype)];

/**
 * A view of a tensor in wasm memory, good until the next call.
 * @param {Engine} engine
 * @param {number} address
 * @param {{shape: number[], dtype: Dtype}} spec
 */
export const viewOf = (engine, address, { shape, dtype }) =>
  new (arrayType(dtype))(engine.bytes().buffer, address >>> 0, sizeOf(shape));

/**
 * `values` as a typed array of `dtype`, which is `values` itself if it is one; undefined if they
 * are not numbers.
 * @param {any} values
 * @param {Dtype} dtype
 */
export function toTyped(values, dtype) {
  const Type = arrayType(dtype);
  if (values instanceof Type && dtype !== 'bool') return values;
  const flat = Array.isArray(values) ? values.flat(8) : values;
  const isNumeric = Array.isArray(flat)
    ? flat.every((value) => ['number', 'bigint', 'boolean'].includes(typeof value))
    : ArrayBuffer.isView(flat);
  if (!isNumeric) return undefined;
  /** @param {any} value */
  const toBig = (value) => (typeof value === 'bigint' ? value : BigInt(Math.trunc(value) || 0));
  try {
    return Type.from(flat, dtype === 'int64' ? toBig : dtype === 'bool' ? Boolean : Number);
  } catch (cause) {
    throw hostRefusal(cause, `${flat.length} values`);
  }
}
