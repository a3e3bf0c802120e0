/**
 * @param {number} from The rate that the samples have.
 * @param {number} to
 * @returns {(samples: Float32Array, count: number) => Float32Array} Gives the first `count`.
 */
export declare function resampler(from: number, to: number): (samples: Float32Array, count: number) => Float32Array;
