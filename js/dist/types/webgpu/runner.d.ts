import { KerasmError } from '../engine/errors.js';
export type Tensor = import('../engine/dtypes.js').Tensor;
export type Feed = import('../engine/feeds.js').Feed;
export type Gpu = import('./device.js').Gpu;
/** A kernel met what the CPU calls an error, and only the CPU can say what. */
export declare class Fault extends KerasmError {
}
/** Makes the predictions of one model on the device, one at a time. */
export declare class GpuRunner {
    #private;
    /**
     * @param {import('../model/owner.js').Owner} owner
     * @param {number} pageBytes
     */
    constructor(owner: import('../model/owner.js').Owner, pageBytes: number);
    get isLost(): boolean;
    /** Whether the last run may have written a state, and so cannot be done again. */
    get hadEffects(): boolean;
    /**
     * Checks the feeds, and says whether a run with them would leave no trace.
     * @param {Feed[]} feeds
     * @param {number} flags
     */
    isPure(feeds: Feed[], flags: number): boolean;
    /**
     * @param {Feed[]} feeds
     * @param {number} flags
     * @param {import('./frames.js').Frame} [frame] Stands for the data of the one feed.
     * @returns {Promise<Tensor[] | undefined>} Nothing only if the frame cannot go to the device.
     */
    predict(feeds: Feed[], flags: number, frame?: import('./frames.js').Frame): Promise<Tensor[] | undefined>;
    /** Frees all that it holds on the device. It can still predict. */
    release(): void;
    dispose(): void;
}
