// Moving a page of a tensor between wasm memory and the device, where every element is a word.
import { ARRAYS } from '../engine/dtypes.js';

/** @typedef {import('../engine/engine.js').Engine} Engine */

/**
 * All or part of a tensor. See `km_gpu_page`.
 * @typedef {object} Page
 * @property {number} address Of the whole tensor in wasm memory, or 0 while it is not there.
 * @property {number} dtype
 * @property {number} first
 * @property {number} count
 * @property {number} offset In the plan's memory, unless it is static.
 * @property {string} [key] If it is static: the same for equal contents.
 * @property {number} value If it is static: what `km_gpu_evaluate` takes.
 */

/** Bindings hold whole vectors of four. @param {Page} page */
export const bytesOf = ({ count }) => 16 * Math.ceil(count / 4);

/**
 * @param {Engine} engine
 * @param {Page} page
 * @returns {any}
 */
function viewOf(engine, { address, dtype, first, count }) {
  const Type = ARRAYS[dtype];
  const buffer = /** @type {ArrayBuffer} */ (engine.bytes().buffer);
  return new Type(buffer, address + first * Type.BYTES_PER_ELEMENT, count);
}

/**
 * @param {GPUQueue} queue
 * @param {{buffer: GPUBuffer, offset: number}} place
 * @param {Engine} engine
 * @param {Page} page
 */
export function upload(queue, { buffer, offset }, engine, page) {
  const view = viewOf(engine, page);
  queue.writeBuffer(buffer, offset, view.BYTES_PER_ELEMENT < 4 ? new Int32Array(view) : view);
}

/**
 * @param {Int32Array} words
 * @param {Engine} engine
 * @param {Page} page
 */
export function store(words, engine, page) {
  const view = viewOf(engine, page);
  const isFloat = view instanceof Float32Array;
  view.set(isFloat ? new Float32Array(words.buffer, words.byteOffset, words.length) : words);
}
