export type Dtype = import('../engine/dtypes.js').Dtype;
export type Engine = import('../engine/engine.js').Engine;
/** @typedef {import('../engine/dtypes.js').Dtype} Dtype */
/** @typedef {import('../engine/engine.js').Engine} Engine */
/** @param {number[]} shape */
export declare const sizeOf: (shape: number[]) => number;
/** @param {Dtype} dtype @returns {any} */
export declare const arrayType: (dtype: Dtype) => any;
/**
 * A view of a tensor in wasm memory, good until the next call.
 * @param {Engine} engine
 * @param {number} address
 * @param {{shape: number[], dtype: Dtype}} spec
 */
export declare const viewOf: (engine: Engine, address: number, { shape, dtype }: {
    shape: number[];
    dtype: Dtype;
}) => any;
/**
 * `values` as a typed array of `dtype`, which is `values` itself if it is one; undefined if they
 * are not numbers.
 * @param {any} values
 * @param {Dtype} dtype
 */
export declare function toTyped(values: any, dtype: Dtype): any;
