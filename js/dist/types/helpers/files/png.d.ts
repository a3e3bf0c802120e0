export type Chunk = {
    type: string;
    whole: Uint8Array;
    content: Uint8Array;
};
/** @type {import('./picture.js').Decoder} */
export declare function decode(bytes: Uint8Array<ArrayBufferLike>): Promise<import("../pixels.js").Rgba & {
    exif?: Uint8Array;
    isDeepGrey?: boolean;
}>;
