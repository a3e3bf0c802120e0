import { decodePicture } from './files/picture.js';
export type Pixels = {
    data: Uint8Array | Uint8ClampedArray;
    width: number;
    height: number;
};
export type ImageSource = Pixels | ImageData | CanvasImageSource | import('./files/bytes.js').FileSource;
export type Rgba = {
    data: Uint8Array;
    width: number;
    height: number;
    grey?: number[];
};
/**
 * @param {any} source
 * @param {Parameters<typeof decodePicture>[2]} settings
 * @returns {Promise<Rgba>}
 */
export declare function readPixels(source: any, settings: Parameters<typeof decodePicture>[2]): Promise<Rgba>;
/**
 * The width and height that Keras's crop_to_aspect_ratio and pad_to_aspect_ratio give.
 * @param {{width: number, height: number}} image
 * @param {number} width
 * @param {number} height
 * @param {'crop' | 'pad'} fit
 */
export declare function framedSize(image: {
    width: number;
    height: number;
}, width: number, height: number, fit: 'crop' | 'pad'): number[];
/**
 * @param {Rgba} image
 * @param {number} width
 * @param {number} height
 * @param {'crop' | 'pad'} fit
 * @returns {Rgba}
 */
export declare function fitAspect(image: Rgba, width: number, height: number, fit: 'crop' | 'pad'): Rgba;
