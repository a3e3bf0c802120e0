import { Weights } from './weights.js';
export type Page = import('./pages.js').Page;
export type Dispatch = {
    files: string;
    header: string;
    groups: number;
    sizes: number[];
    bindings: Page[];
};
export type Segment = {
    id: number;
    dispatches: Dispatch[];
    uploads: Page[];
    downloads: Page[];
};
export type Description = {
    bytes: number;
    faults: Page[];
    segments: Segment[];
};
export type Launch = {
    pipeline: GPUComputePipeline;
    bindings: GPUBindGroup;
    groups: number;
};
export type Readback = {
    buffer: GPUBuffer;
    parts: {
        page: Page;
        at: number;
    }[];
};
export type Filling = {
    launch: Launch;
    offset: number;
};
/** Buffers that are freed together. */
export declare class Holdings {
    device: GPUDevice;
    weights: Weights;
    /** @type {(GPUBuffer | GPUTexture)[]} */
    resources: (GPUBuffer | GPUTexture)[];
    /**
     * @param {GPUDevice} device
     * @param {import('../engine/engine.js').Engine} engine
     */
    constructor(device: GPUDevice, engine: import('../engine/engine.js').Engine);
    /**
     * @param {number} size
     * @param {number} usage
     */
    buffer(size: number, usage: number): GPUBuffer;
    release(): void;
}
export declare class DevicePlan {
    #private;
    bytes: number;
    /** @type {import('./frames.js').FrameReader | undefined} Of the last frame. */
    reader: import('./frames.js').FrameReader | undefined;
    /**
     * @param {import('./device.js').Gpu} gpu
     * @param {import('../engine/engine.js').Engine} engine
     * @param {Description} description
     */
    constructor(gpu: import('./device.js').Gpu, engine: import('../engine/engine.js').Engine, description: Description);
    /** Uploads the weights, and compiles all pipelines side by side. @param {number} run */
    prepare(run: number): Promise<void>;
    /**
     * Call it within `checked`. It has read all that it needs of wasm memory before it first waits.
     * @param {Dispatch[]} dispatches
     * @param {Holdings} holdings
     * @param {number} run
     * @param {GPUTextureView} [texture]
     * @returns {Promise<Launch[]>}
     */
    launches(dispatches: Dispatch[], holdings: Holdings, run: number, texture?: GPUTextureView): Promise<Launch[]>;
    /**
     * Runs one segment, in one submission. Its results reach wasm memory only if all went well.
     * @param {number} id
     * @param {Filling} [filling]
     * @returns {Promise<boolean>} False if a kernel met an index or a divisor that is an error.
     */
    run(id: number, filling?: Filling): Promise<boolean>;
    release(): void;
}
