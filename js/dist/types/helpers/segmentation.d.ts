export type ClassMap = {
    data: Int32Array;
    width: number;
    height: number;
};
export type ClassMapOptions = {
    /**
     * With one score a pixel, those above this are class 1. By default
     * 0.5; give 0 for logits.
     */
    threshold?: number;
    dataFormat?: 'channels_last' | 'channels_first';
    /**
     * Which picture of the batch; by default the first.
     */
    index?: number;
};
export type OverlayOptions = {
    /**
     * For each class, `[red, green, blue]` from 0 to
     * 255, or null to leave it clear. By default Pascal VOC's, with class 0 clear.
     */
    colors?: (readonly number[] | null)[];
    /**
     * From 0 to 1; 0.5 by default.
     */
    opacity?: number;
};
/** @typedef {{data: Int32Array, width: number, height: number}} ClassMap */
/**
 * @typedef {object} ClassMapOptions
 * @property {number} [threshold] With one score a pixel, those above this are class 1. By default
 *   0.5; give 0 for logits.
 * @property {'channels_last' | 'channels_first'} [dataFormat]
 * @property {number} [index] Which picture of the batch; by default the first.
 */
/**
 * @typedef {object} OverlayOptions
 * @property {(readonly number[] | null)[]} [colors] For each class, `[red, green, blue]` from 0 to
 *   255, or null to leave it clear. By default Pascal VOC's, with class 0 clear.
 * @property {number} [opacity] From 0 to 1; 0.5 by default.
 */
/**
 * The class of each pixel: the first with the highest score, as `argmax` gives.
 * @param {{data: ArrayLike<number | bigint | string>, shape: readonly number[]}} tensor Of shape
 *   `[batch, height, width, classes]` or `[batch, height, width]`.
 * @param {ClassMapOptions} [options]
 * @returns {ClassMap}
 */
export declare function classMap(tensor: {
    data: ArrayLike<number | bigint | string>;
    shape: readonly number[];
}, options?: ClassMapOptions): ClassMap;
/**
 * RGBA pixels to draw over the picture, by way of `new ImageData(data, width, height)`.
 * @param {ClassMap} map
 * @param {OverlayOptions} [options]
 * @returns {{data: Uint8ClampedArray<ArrayBuffer>, width: number, height: number}}
 */
export declare function overlay(map: ClassMap, options?: OverlayOptions): {
    data: Uint8ClampedArray<ArrayBuffer>;
    width: number;
    height: number;
};
