export type Backend = import('./contest.js').Backend;
export type Feed = import('../engine/feeds.js').Feed;
export type Job = Record<Backend, () => unknown> & {
    kind: string;
    isPure: boolean;
};
/** Stands in for a model's `predict`, and chooses the back end for each call. */
export declare class Predictor {
    #private;
    /** @type {Backend} */
    backend: Backend;
    /**
     * @param {import('../model/model.js').Model} model In the gpu module.
     * @param {number} pageBytes
     * @param {boolean} isAuto
     */
    constructor(model: import('../model/model.js').Model, pageBytes: number, isAuto: boolean);
    /** Holds the contest for one sample of zeros, if the model's inputs settle its shape. */
    tryZeros(): Promise<void>;
    /**
     * @param {any} x
     * @param {import('../model/model.js').PredictOptions} [options]
     */
    predict(x: any, options?: import('../model/model.js').PredictOptions): Promise<unknown>;
    /**
     * @param {ImageBitmap | VideoFrame} source
     * @param {import('../helpers/image.js').ImageOptions} options
     */
    predictFrame(source: ImageBitmap | VideoFrame, options: import('../helpers/image.js').ImageOptions): Promise<unknown>;
    dispose(): void;
}
