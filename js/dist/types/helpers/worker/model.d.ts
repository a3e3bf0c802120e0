export type Model = import('../../model/model.js').Model;
export type LoadOptions = import('../../index.js').LoadOptions;
export type Layer = import('../../index.js').Layer;
export type LayerFacts = Pick<Layer, 'name' | 'className' | 'trainable' | 'params' | 'outputShape' | 'depth' | 'inputs' | 'outputs'> & {
    layers?: LayerFacts[];
};
export type WorkerOptions = Omit<LoadOptions, 'customObjects'> & {
    customObjects?: string | URL;
};
export type Remote<Name extends keyof Model> = Model[Name] extends (...args: infer Args) => infer Result ? (...args: Args) => Promise<Awaited<Result>> : never;
/** A model that lives in a worker. Its methods are those of `Model`, and return promises. */
export declare class WorkerModel {
    #private;
    name: string;
    inputs: import("../../model/owner.js").SymbolicTensor[];
    outputs: import("../../model/owner.js").SymbolicTensor[];
    layers: LayerFacts[];
    threads: number;
    /** Whether it is a TensorFlow graph, whose `layers` are empty. */
    isGraph: boolean;
    /**
     * Use `loadModel`.
     * @param {any} connection
     * @param {Pick<Model, 'inputs' | 'outputs' | 'name' | 'threads' | 'isGraph'> & {id: number, layers: LayerFacts[]}} facts
     */
    constructor(connection: any, { id, inputs, outputs, layers, name, threads, isGraph }: Pick<Model, 'inputs' | 'outputs' | 'name' | 'threads' | 'isGraph'> & {
        id: number;
        layers: LayerFacts[];
    });
    /** @type {Remote<'predict'>} */
    predict: Remote<'predict'>;
    /** @type {Remote<'profile'>} */
    profile: Remote<'profile'>;
    /** @type {Remote<'summary'>} */
    summary: Remote<'summary'>;
    /** @type {Remote<'countParams'>} */
    countParams: Remote<'countParams'>;
    /** @type {Remote<'getConfig'>} */
    getConfig: Remote<'getConfig'>;
    /** @type {Remote<'toJSON'>} */
    toJSON: Remote<'toJSON'>;
    /** @type {Remote<'getWeights'>} */
    getWeights: Remote<'getWeights'>;
    /** @type {Remote<'setWeights'>} */
    setWeights: Remote<'setWeights'>;
    /** @type {Remote<'computeOutputShape'>} */
    computeOutputShape: Remote<'computeOutputShape'>;
    /** @type {Remote<'computeMask'>} */
    computeMask: Remote<'computeMask'>;
    /** @type {Remote<'computeLosses'>} */
    computeLosses: Remote<'computeLosses'>;
    /** @type {Remote<'save'>} */
    save: Remote<'save'>;
    /** @type {Remote<'getStates'>} */
    getStates: Remote<'getStates'>;
    /** @type {Remote<'setStates'>} */
    setStates: Remote<'setStates'>;
    /** @type {Remote<'resetStates'>} */
    resetStates: Remote<'resetStates'>;
    /**
     * Makes a tensor of a picture in the worker, as `imageToTensor` does, and predicts from it. An
     * `ImageBitmap` or `VideoFrame` is handed over, and so closed for the caller.
     * @param {Exclude<import('../../image.js').ImageSource, Response>} source
     * @param {Omit<import('../../image.js').ImageOptions, 'wasm'>} [options] The size, channels and
     *   data format are by default those of the model's input.
     * @returns {ReturnType<WorkerModel['predict']>}
     */
    predictImage(source: Exclude<import('../../image.js').ImageSource, Response>, options?: Omit<import('../../image.js').ImageOptions, 'wasm'>): ReturnType<WorkerModel['predict']>;
    /** @param {string | number} name A name, a path such as `'encoder/dense'`, or a position. */
    getLayer(name: string | number): LayerFacts;
    /**
     * Cuts between layers, by name. The sub-model shares this one's worker and weights.
     * @param {{inputs?: string | string[], outputs: string | string[]}} cut
     * @returns {Promise<this>}
     */
    subModel(cut: {
        inputs?: string | string[];
        outputs: string | string[];
    }): Promise<this>;
    /** The worker ends with its last model. Calls made before this one still finish. */
    dispose(): Promise<void>;
    /**
     * Ends the worker at once, even in the middle of a call, with every model in it. Their pending
     * and later calls fail with the code `'aborted'`.
     */
    terminate(): Promise<void>;
    [Symbol.dispose](): void;
    [Symbol.asyncDispose](): Promise<void>;
}
/**
 * Loads a model in a Web Worker or a Node worker, so that running it never blocks the caller.
 * @param {import('../../index.js').ModelSource} source
 * @param {WorkerOptions} [options]
 * @returns {Promise<WorkerModel>}
 */
export declare function loadModel(source: import('../../index.js').ModelSource, options?: WorkerOptions): Promise<WorkerModel>;
