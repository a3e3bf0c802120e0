/** @type {import('./picture.js').Decoder} */
export declare function decode(bytes: Uint8Array<ArrayBufferLike>): Promise<import("../pixels.js").Rgba & {
    exif?: Uint8Array;
    isDeepGrey?: boolean;
}>;
