import { KerasmError } from '../engine/errors.js';
export type Dispatch = import('./plan.js').Dispatch;
export type Shader = {
    layout: GPUBindGroupLayout;
    pipeline: Promise<GPUComputePipeline>;
};
/** Where frame.wgsl has its texture. */
export declare const FRAME_BINDING = 9;
/** The device could not do its part. The CPU still could. */
export declare class DeviceFailure extends KerasmError {
}
export declare class Gpu {
    #private;
    device: GPUDevice;
    /** The most that one binding holds. A buffer may hold twice this. */
    pageBytes: number;
    isLost: boolean;
    /** @param {GPUDevice} device */
    constructor(device: GPUDevice);
    /**
     * Runs `work`, and fails if the device found fault with any call that it made before it first
     * waited. Such calls never throw, and would leave old numbers where results should be.
     * @template T
     * @param {() => Promise<T>} work
     */
    checked<T>(work: () => Promise<T>): Promise<T>;
    /** Starts compiling it, unless that has been done. @param {Dispatch} dispatch */
    shader(dispatch: Dispatch): Shader;
}
/** @returns {Promise<GPUAdapter | null | undefined>} */
export declare const findAdapter: () => Promise<GPUAdapter | null | undefined>;
/** Not every browser flags those that its system supplies. @param {any} adapter */
export declare const isSoftware: ({ info, isFallbackAdapter }: any) => boolean;
/** The device, or a new one if it was lost. */
export declare function acquireGpu(): Promise<Gpu>;
