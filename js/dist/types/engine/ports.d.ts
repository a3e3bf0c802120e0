export type Engine = import('./engine.js').Engine;
export type Tensor = import('./dtypes.js').Tensor;
export type Port = {
    address: number;
    dtype: number;
    shape: number[];
    count: number;
};
/** @typedef {import('./engine.js').Engine} Engine */
/** @typedef {import('./dtypes.js').Tensor} Tensor */
/**
 * A `km_array`: a tensor in wasm memory.
 * @typedef {{address: number, dtype: number, shape: number[], count: number}} Port
 */
/**
 * @param {Engine} engine
 * @param {number} run
 * @param {number} arraysOffset
 * @param {number} countOffset
 * @returns {Port[]}
 */
export declare function portsOf(engine: Engine, run: number, arraysOffset: number, countOffset: number): Port[];
/**
 * @param {Engine} engine
 * @param {Port} port
 */
export declare function viewOf(engine: Engine, port: Port): any;
/**
 * Copies in the feeds or, with a `batch`, their slice from `row` on.
 * @param {Engine} engine
 * @param {Port[]} ports
 * @param {import('./feeds.js').Feed[]} feeds
 * @param {number} batch
 * @param {number} row
 * @param {number[]} blocks Gains the memory that strings take, for the caller to free.
 */
export declare function writeInputs(engine: Engine, ports: Port[], feeds: import('./feeds.js').Feed[], batch: number, row: number, blocks: number[]): void;
/**
 * @param {Engine} engine
 * @param {Port} port
 * @returns {Tensor}
 */
export declare function readOutput(engine: Engine, port: Port): Tensor;
/**
 * Adds the outputs of the slice from `row` on to those of the whole batch, which the first one makes.
 * @param {Tensor[]} wholes
 * @param {Tensor[]} slices
 * @param {number} batch
 * @param {number} row
 */
export declare function addSlices(wholes: Tensor[], slices: Tensor[], batch: number, row: number): void;
