export type Rgba = import('../pixels.js').Rgba;
export type Decoder = (bytes: Uint8Array) => Promise<Rgba & {
    exif?: Uint8Array;
    isDeepGrey?: boolean;
}>;
/** @typedef {import('../pixels.js').Rgba} Rgba */
/**
 * With `isDeepGrey` the picture is 16-bit grey, and each pixel's alpha is its low byte.
 * @typedef {(bytes: Uint8Array) => Promise<Rgba & {exif?: Uint8Array, isDeepGrey?: boolean}>} Decoder
 */
declare const DECODERS: {
    JPEG: () => Promise<typeof import("./jpeg.js")>;
    PNG: () => Promise<typeof import("./png.js")>;
};
/**
 * @param {Uint8Array} bytes
 * @param {keyof typeof DECODERS} kind
 * @param {{channels: number, upright?: boolean}} settings
 * @returns {Promise<Rgba>}
 */
export declare function decodePicture(bytes: Uint8Array, kind: keyof typeof DECODERS, { channels, upright }: {
    channels: number;
    upright?: boolean;
}): Promise<Rgba>;
export {};
