export type Sound = {
    channels: Float32Array[];
    sampleRate: number;
};
export type AudioSource = import('./files/bytes.js').FileSource | AudioBuffer | {
    data: Float32Array;
    sampleRate: number;
};
export type AudioOptions = {
    /**
     * By default the sound's own.
     */
    sampleRate?: number;
    /**
     * How many samples to cut it to, or to pad it to with silence.
     */
    length?: number;
    /**
     * How many to take, from the first; 1 by default.
     */
    channels?: number;
    /**
     * Averages all the channels into one first.
     */
    mix?: boolean;
};
/**
 * A sound as a batch of one, with the numbers that `tf.audio.decode_wav` gives.
 * @param {AudioSource} source
 * @param {AudioOptions} [options]
 * @returns {Promise<{data: Float32Array, shape: number[], dtype: 'float32', sampleRate: number}>}
 */
export declare function audioToTensor(source: AudioSource, options?: AudioOptions): Promise<{
    data: Float32Array;
    shape: number[];
    dtype: 'float32';
    sampleRate: number;
}>;
