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
     * As for `loadModel`.
     */
    wasm?: import('../engine/modules.js').WasmLocator;
};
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
