export type Engine = import('./engine.js').Engine;
export type Tensor = import('./dtypes.js').Tensor;
export type Feed = import('./feeds.js').Feed;
export type Port = {
    address: number;
    dtype: number;
    shape: number[];
    count: number;
    view?: any;
};
export type Plan = {
    address: number;
    serial: number;
    request: Int32Array;
    variant: number;
    inputs: Port[];
    outputs: Port[];
};
export type ProfiledStep = {
    /**
     * What runs, such as `'convolution'`.
     */
    kernel: string;
    /**
     * The layers that were fused into it.
     */
    layers: string[];
    milliseconds: number;
    /**
     * Of the plain algorithm, also where a cheaper one runs.
     */
    flops: number;
    gflopsPerSecond: number;
};
/** Moves tensors into and out of one `km_session`. */
export declare class Runner {
    #private;
    /**
     * @param {Engine} engine
     * @param {number} session
     * @param {(index: number) => string | undefined} [inputName] For errors.
     */
    constructor(engine: Engine, session: number, inputName?: (index: number) => string | undefined);
    /**
     * @param {any[]} inputs In any form that `predict` takes.
     * @param {number} variant
     * @returns {Tensor[]}
     */
    run(inputs: any[], variant: number): Tensor[];
    /**
     * @param {any[]} inputs
     * @param {number} variant
     * @returns {ProfiledStep[]}
     */
    profile(inputs: any[], variant: number): ProfiledStep[];
}
