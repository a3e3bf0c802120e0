/**
 * Lists everything in a model that cannot run, where `loadModel` stops at the first thing.
 * @param {import('../load/load-model.js').ModelSource} source
 * @param {import('../load/load-model.js').LoadOptions} [options]
 * @returns {Promise<{code: string, message: string}[]>} Empty when the model loads.
 */
export declare function checkModel(source: import('../load/load-model.js').ModelSource, options?: import('../load/load-model.js').LoadOptions): Promise<{
    code: string;
    message: string;
}[]>;
