export type Problem = {
    code: string;
    message: string;
    /**
     * On the first problem of each missing class: JavaScript to fill in.
     */
    stub?: string;
};
/**
 * @typedef {object} Problem
 * @property {string} code
 * @property {string} message
 * @property {string} [stub] On the first problem of each missing class: JavaScript to fill in.
 */
/**
 * Lists everything in a model that cannot run, where `loadModel` stops at the first thing.
 * @param {import('../load/load-model.js').ModelSource} source
 * @param {import('../load/load-model.js').LoadOptions} [options]
 * @returns {Promise<Problem[]>} Empty when the model loads.
 */
export declare function checkModel(source: import('../load/load-model.js').ModelSource, options?: import('../load/load-model.js').LoadOptions): Promise<Problem[]>;
