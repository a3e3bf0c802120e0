export type Engine = import('../engine/engine.js').Engine;
export type Uploaded = Map<string, {
    buffer: GPUBuffer;
    users: number;
}>;
/** The static values that one plan uses. Plans and sub-models share one upload of each. */
export declare class Weights {
    #private;
    /**
     * @param {GPUDevice} device
     * @param {Engine} engine
     */
    constructor(device: GPUDevice, engine: Engine);
    /**
     * @param {import('./pages.js').Page} page
     * @param {number} run The `km_run` whose plan it belongs to.
     */
    buffer(page: import('./pages.js').Page, run: number): GPUBuffer;
    release(): void;
}
