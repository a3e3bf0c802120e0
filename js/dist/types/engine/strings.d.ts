export type Engine = import('./engine.js').Engine;
/** @typedef {import('./engine.js').Engine} Engine */
/**
 * Writes each string as a `km_string`, in one block that is added to `blocks` for the caller to free.
 * @param {Engine} engine
 * @param {string[]} strings
 * @param {number[]} blocks
 * @returns {number[]} Their addresses.
 */
export declare function copyStrings(engine: Engine, strings: string[], blocks: number[]): number[];
/**
 * @param {Engine} engine
 * @param {Uint32Array} addresses Of `km_string`s.
 */
export declare function readStrings(engine: Engine, addresses: Uint32Array): string[];
