import { WorkerModel } from '../helpers/worker/model.js';
export type LoadOptions = import('../index.js').LoadOptions;
export type WasmLocator = import('../engine/modules.js').WasmLocator;
export type GpuOptions = Omit<LoadOptions, 'customObjects'> & {
    customObjects?: LoadOptions['customObjects'] | string | URL;
    backend?: 'auto' | 'webgpu' | 'wasm';
};
/** A model that runs on WebGPU or on wasm. Its methods are those of `WorkerModel`. */
export declare class GpuModel extends WorkerModel {
    #private;
    /**
     * Use `loadModel`.
     * @param {any} connection
     * @param {ConstructorParameters<typeof WorkerModel>[1]} facts
     */
    constructor(connection: any, facts: ConstructorParameters<typeof WorkerModel>[1]);
    /** Which one runs. With `'auto'`, the one that the last prediction was given to. */
    get backend(): import("./contest.js").Backend;
}
/**
 * Loads a model to run on WebGPU, where that is there and is the faster.
 * @param {import('../index.js').ModelSource} source
 * @param {GpuOptions} [options]
 * @returns {Promise<GpuModel>}
 */
export declare function loadModel(source: import('../index.js').ModelSource, options?: GpuOptions): Promise<GpuModel>;
