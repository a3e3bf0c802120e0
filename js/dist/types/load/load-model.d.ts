import { registerCustomObjects } from '../model/custom-objects.js';
import { Model } from '../model/model.js';
export type ModelSource = string | URL | Response | Blob | ArrayLike<Blob> | ArrayBufferLike | ArrayBufferView | object;
export type LoadOptions = {
    /**
     * For a model JSON: a file
     * of weights, or what `getWeights()` returns.
     */
    weights?: ModelSource | Parameters<Model['setWeights']>[0];
    /**
     * The `.py` or `.ipynb` that defines the model's
     * own classes and functions, or a list of them with the main one first.
     */
    python?: ModelSource | ModelSource[];
    /**
     * For a file of weights alone: a Python expression that gives
     * the model, such as `'build_model(classes=2)'`.
     */
    architecture?: string;
    /**
     * Which of a SavedModel's signatures to run, as a TensorFlow graph.
     */
    signature?: string;
    /**
     * Default 1.
     */
    threads?: number | 'auto';
    /**
     * Layers, activations and
     * Lambdas, by class or layer name.
     */
    customObjects?: Parameters<typeof registerCustomObjects>[1];
    /**
     * In bytes. `total`
     * grows as the sizes of files become known.
     */
    onProgress?: (progress: {
        loaded: number;
        total: number;
    }) => void;
    signal?: AbortSignal;
    /**
     * Headers and credentials for `fetch`.
     */
    requestInit?: RequestInit;
    /**
     * In a browser, keeps the model's files between visits.
     */
    cache?: boolean;
    /**
     * Bytes that the model may use.
     */
    maxMemory?: number;
    /**
     * Leaves out rearrangements, such as Winograd's, that let one input's
     * rounding reach outputs that do not read it.
     */
    exact?: boolean;
    /**
     * From a module's file name to its
     * URL, bytes or `WebAssembly.Module`.
     */
    wasm?: import('../engine/modules.js').WasmLocator;
};
/**
 * Loads a model as Keras saved it. The format is told from the content, never the name.
 * @param {ModelSource} source
 * @param {LoadOptions} [options]
 * @returns {Promise<Model>}
 */
export declare function loadModel(source: ModelSource, options?: LoadOptions): Promise<Model>;
