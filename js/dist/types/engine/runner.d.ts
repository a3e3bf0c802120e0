export type Engine = import('./engine.js').Engine;
export type Tensor = import('./dtypes.js').Tensor;
export type Feed = import('./feeds.js').Feed;
export type ProfiledStep = {
    /**
     * What runs, such as `'convolution'`.
     */
    kernel: string;
    /**
     * The layers that were fused into it.
     */
    layers: string[];
    /**
     * For each operation that was fused into it, the names from the
     * outermost nested model down to the layer.
     */
    paths: string[][];
    milliseconds: number;
    /**
     * Of the plain algorithm, also where a cheaper one runs.
     */
    flops: number;
    gflopsPerSecond: number;
};
/** Makes the predictions of one `km_session`, and keeps its last run for the next like it. */
export declare class Runner {
    #private;
    /**
     * @param {Engine} engine
     * @param {number} session
     * @param {(index: number) => string} inputName For errors.
     */
    constructor(engine: Engine, session: number, inputName: (index: number) => string);
    /**
     * @param {any[]} inputs In any form that `predict` takes.
     * @param {number} flags
     * @returns {Tensor[]}
     */
    run(inputs: any[], flags: number): Tensor[];
    /**
     * @param {any[]} inputs
     * @param {number} flags
     * @returns {ProfiledStep[]}
     */
    profile(inputs: any[], flags: number): ProfiledStep[];
}
