export type ImageOptions = {
    /**
     * By default the image's own.
     */
    width?: number;
    /**
     * By default the image's own.
     */
    height?: number;
    /**
     * Grey, RGB (the default) or RGBA.
     */
    channels?: 1 | 3 | 4;
    /**
     * 0 to 255 (the default), 0 to 1, or
     * a mode of `keras.applications`' `preprocess_input`.
     */
    mode?: 'raw' | 'unit' | 'tf' | 'caffe' | 'torch';
    /**
     * As in `tf.image.resize`; `'bilinear'` by default.
     */
    interpolation?: 'nearest' | 'bilinear' | 'bicubic' | 'area' | 'lanczos3' | 'lanczos5' | 'gaussian' | 'mitchellcubic';
    antialias?: boolean;
    /**
     * What to do when the aspect ratios differ.
     */
    fit?: 'stretch' | 'crop' | 'pad';
    dataFormat?: 'channels_last' | 'channels_first';
    /**
     * Turns a JPEG or PNG file as its EXIF data says, which Keras does not.
     */
    upright?: boolean;
    /**
     * As for `loadModel`.
     */
    wasm?: import('../engine/modules.js').WasmLocator;
};
/**
 * @typedef {object} ImageOptions
 * @property {number} [width] By default the image's own.
 * @property {number} [height] By default the image's own.
 * @property {1 | 3 | 4} [channels] Grey, RGB (the default) or RGBA.
 * @property {'raw' | 'unit' | 'tf' | 'caffe' | 'torch'} [mode] 0 to 255 (the default), 0 to 1, or
 *   a mode of `keras.applications`' `preprocess_input`.
 * @property {'nearest' | 'bilinear' | 'bicubic' | 'area' | 'lanczos3' | 'lanczos5' | 'gaussian' | 'mitchellcubic'} [interpolation]
 *   As in `tf.image.resize`; `'bilinear'` by default.
 * @property {boolean} [antialias]
 * @property {'stretch' | 'crop' | 'pad'} [fit] What to do when the aspect ratios differ.
 * @property {'channels_last' | 'channels_first'} [dataFormat]
 * @property {boolean} [upright] Turns a JPEG or PNG file as its EXIF data says, which Keras does not.
 * @property {import('../engine/modules.js').WasmLocator} [wasm] As for `loadModel`.
 */
/** Each channel becomes (value - centre) / spread. One number serves every channel. */
declare const MODES: {
    raw: {
        centres: number[];
        spreads: number[];
    };
    unit: {
        centres: number[];
        spreads: number[];
    };
    tf: {
        centres: number[];
        spreads: number[];
    };
    caffe: {
        centres: number[];
        spreads: number[];
    };
    torch: {
        centres: number[];
        spreads: number[];
    };
};
/** @param {ImageOptions} options */
export declare function checkedOptions(options: ImageOptions): Required<Omit<ImageOptions, "height" | "upright" | "wasm" | "width">> & ImageOptions;
/**
 * The matrix and offsets that `km_map_colours` takes.
 * @param {keyof typeof MODES} mode
 * @param {number} channels
 * @param {number[]} [grey]
 */
export declare function colourMap(mode: keyof typeof MODES, channels: number, grey?: number[]): Float32Array<ArrayBuffer>;
/**
 * An image as a batch of one, resized and scaled to the numbers that Keras gives.
 * @param {import('./pixels.js').ImageSource} source
 * @param {ImageOptions} [options]
 * @returns {Promise<{data: Float32Array, shape: number[], dtype: 'float32'}>}
 */
export declare function imageToTensor(source: import('./pixels.js').ImageSource, options?: ImageOptions): Promise<{
    data: Float32Array;
    shape: number[];
    dtype: 'float32';
}>;
export {};
