export type Engine = import('../engine/engine.js').Engine;
export type Page = {
    /**
     * Of the whole tensor in wasm memory, or 0 while it is not there.
     */
    address: number;
    dtype: number;
    first: number;
    count: number;
    /**
     * In the plan's memory, unless it is static.
     */
    offset: number;
    /**
     * If it is static: the same for equal contents.
     */
    key?: string;
    /**
     * If it is static: what `km_gpu_evaluate` takes.
     */
    value: number;
};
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
export declare const bytesOf: ({ count }: Page) => number;
/**
 * @param {GPUQueue} queue
 * @param {{buffer: GPUBuffer, offset: number}} place
 * @param {Engine} engine
 * @param {Page} page
 */
export declare function upload(queue: GPUQueue, { buffer, offset }: {
    buffer: GPUBuffer;
    offset: number;
}, engine: Engine, page: Page): void;
/**
 * @param {Int32Array} words
 * @param {Engine} engine
 * @param {Page} page
 */
export declare function store(words: Int32Array, engine: Engine, page: Page): void;
