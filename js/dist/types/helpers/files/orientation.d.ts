export type Rgba = import('../pixels.js').Rgba;
/**
 * @param {Rgba} image
 * @param {Uint8Array} exif
 * @returns {Rgba}
 */
export declare function turnedUpright(image: Rgba, exif: Uint8Array): Rgba;
