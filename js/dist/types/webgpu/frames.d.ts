import { Holdings } from './plan.js';
/** A frame, and what is to be made of it. */
export declare class Frame {
    #private;
    source: ImageBitmap | VideoFrame;
    /** @type {[number, number]} */
    size: [number, number];
    shape: number[];
    /** A `km_gpu_frame`. */
    request: Int32Array<ArrayBuffer>;
    /**
     * @param {ImageBitmap | VideoFrame} source
     * @param {import('../helpers/image.js').ImageOptions} options
     */
    constructor(source: ImageBitmap | VideoFrame, options: import('../helpers/image.js').ImageOptions);
    /**
     * Copies it to the device. Gives nothing if it is too large, or the browser will not copy it.
     * @param {import('./device.js').Gpu} gpu
     * @param {import('./plan.js').DevicePlan} plan
     * @param {import('../engine/engine.js').Engine} engine
     * @param {number} run
     * @returns {Promise<import('./plan.js').Filling | undefined>}
     */
    fill(gpu: import('./device.js').Gpu, plan: import('./plan.js').DevicePlan, engine: import('../engine/engine.js').Engine, run: number): Promise<import('./plan.js').Filling | undefined>;
}
/** What a plan keeps for the next frame like the last. */
export declare class FrameReader extends Holdings {
    key: string;
    /** @type {GPUTexture | undefined} */
    texture: GPUTexture | undefined;
    /** @type {import('./plan.js').Filling | undefined} */
    filling: import('./plan.js').Filling | undefined;
}
