export type Pixels = {
    data: Uint8Array | Uint8ClampedArray;
    width: number;
    height: number;
};
export type ImageSource = Pixels | ImageData | CanvasImageSource | Blob;
/** @typedef {{data: Uint8Array | Uint8ClampedArray, width: number, height: number}} Pixels */
/** @typedef {Pixels | ImageData | CanvasImageSource | Blob} ImageSource */
/** @param {unknown} size */
export declare const isSize: (size: unknown) => boolean;
/**
 * @param {ImageSource} source
 * @returns {Promise<Pixels>}
 */
export declare function readPixels(source: ImageSource): Promise<Pixels>;
/**
 * Keras's crop_to_aspect_ratio and pad_to_aspect_ratio.
 * @param {Pixels} image
 * @param {number} width
 * @param {number} height
 * @param {'crop' | 'pad'} fit
 * @returns {Pixels}
 */
export declare function fitAspect(image: Pixels, width: number, height: number, fit: 'crop' | 'pad'): Pixels;
/** @param {number} bytes */
export declare function checkBytes(bytes: number): void;
