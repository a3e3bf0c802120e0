export type Engine = import('./engine.js').Engine;
export type Tensor = import('./dtypes.js').Tensor;
export type Feed = import('./feeds.js').Feed;
/**
 * The feeds as an array of `km_feed`.
 * @param {Feed[]} feeds
 */
export declare function encodeFeeds(feeds: Feed[]): Int32Array<ArrayBuffer>;
/** A `km_run`: copies tensors into and out of it. */
export declare class Run {
    #private;
    flags: number;
    /** @type {number} */
    address: number;
    /**
     * @param {Engine} engine
     * @param {number} session
     * @param {Feed[]} feeds
     * @param {Int32Array} request What `encodeFeeds` made of them.
     * @param {number} flags
     */
    constructor(engine: Engine, session: number, feeds: Feed[], request: Int32Array, flags: number);
    /**
     * @param {Int32Array} request
     * @param {number} flags
     */
    serves(request: Int32Array, flags: number): any;
    /**
     * Copies in an input that is given just as the last one was, and says whether it did. For a tiny
     * model, the usual checks would cost more than the arithmetic.
     * @param {any} input
     */
    takeSimpleInput(input: any): boolean;
    /**
     * Computes every slice, and joins them.
     * @param {Feed[]} feeds
     * @returns {Tensor[]}
     */
    predict(feeds: Feed[]): Tensor[];
    /**
     * Calls `use` while the run holds the inputs, or their slice from `row` on.
     * @template T
     * @param {Feed[]} feeds
     * @param {number} row
     * @param {() => T} use
     */
    withInputs<T>(feeds: Feed[], row: number, use: () => T): T;
    /** @returns {Tensor[]} */
    compute(): Tensor[];
}
